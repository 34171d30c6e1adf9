package types

import (
	"encoding/hex"
	"net/netip"
	"strconv"
	"strings"

	"troupe/sql/sqlerr"
)

// The types of network addresses.
const (
	CidrOID OID = 650
	InetOID OID = 869
)

// NetworkCategory is that of inet and cidr.
const NetworkCategory Category = 'I'

// An Inet is an address with the length of its network's mask. A Cidr is one whose other bits are zero.
var (
	Inet = Of(InetOID)
	Cidr = Of(CidrOID)
)

// EncodeNetwork appends the stored form of both types, whose bytes order as the values do:
//
//	family   one byte: 4 or 6
//	network  the address with only the bits of its mask, in 4 or 16 bytes
//	length   one byte: that of the mask
//	address  4 or 16 bytes
func EncodeNetwork(dst []byte, p netip.Prefix) []byte {
	family := byte(6)
	if p.Addr().Is4() {
		family = 4
	}
	dst, _ = p.Masked().Addr().AppendBinary(append(dst, family))
	dst, _ = p.Addr().AppendBinary(append(dst, byte(p.Bits())))
	return dst
}

// DecodeNetwork is the inverse of EncodeNetwork.
func DecodeNetwork(data []byte) netip.Prefix {
	address, _ := netip.AddrFromSlice(data[len(data)/2+1:])
	return netip.PrefixFrom(address, int(data[len(data)/2]))
}

func networkValue(p netip.Prefix) Value { return Value{Bytes: string(EncodeNetwork(nil, p))} }

func init() {
	for _, d := range []declaration{
		{oid: InetOID, array: 1041, internalName: "inet", sqlName: "inet", preferred: true},
		{oid: CidrOID, array: 651, internalName: "cidr", sqlName: "cidr"},
	} {
		d.size, d.class, d.category, d.parse, d.parseBinary = -1, ClassBytes, NetworkCategory, parseNetwork, parseBinaryNetwork
		d.appendText = func(dst []byte, t Type, v Value, _ Zone) []byte {
			return AppendNetwork(dst, DecodeNetwork([]byte(v.Bytes)), t.OID == CidrOID)
		}
		d.appendBinary = func(dst []byte, t Type, v Value) []byte {
			p := DecodeNetwork([]byte(v.Bytes))
			family := byte(wireIPv4 + BoolValue(p.Addr().Is6()).Word)
			dst = append(dst, family, byte(p.Bits()), byte(BoolValue(t.OID == CidrOID).Word), byte(p.Addr().BitLen()/8))
			return append(dst, p.Addr().AsSlice()...)
		}
		declare(d)
	}
}

// AppendNetwork appends an address, and its mask's length unless that is the whole and withLength is not set.
func AppendNetwork(dst []byte, p netip.Prefix, withLength bool) []byte {
	address := p.Addr()
	if b := address.As16(); [12]byte(b[:]) == [12]byte{} && b[12]|b[13] != 0 {
		// PostgreSQL keeps the old way to write an IPv4 address as an IPv6 one.
		dst, address = append(dst, "::"...), netip.AddrFrom4([4]byte(b[12:]))
	}
	if dst = address.AppendTo(dst); withLength || !p.IsSingleIP() {
		dst = strconv.AppendInt(append(dst, '/'), int64(p.Bits()), 10)
	}
	return dst
}

func parseNetwork(_ Clock, t Type, text []byte) (Value, error) {
	var p netip.Prefix
	switch s := string(text); {
	case !strings.Contains(s, ":"):
		p = parseIPv4(s, t.OID == CidrOID)
	case strings.Contains(s, "/"):
		p, _ = netip.ParsePrefix(s)
	default:
		p, _ = netip.ParsePrefix(s + "/128")
	}
	switch {
	case !p.IsValid():
		return Null, invalidSyntax(sqlerr.InvalidTextRepresentation, t.String(), string(text))
	case t.OID == CidrOID && p != p.Masked():
		return Null, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid cidr value: "%s"`, text).WithDetail(hostBitsDetail)
	}
	return networkValue(p), nil
}

const hostBitsDetail = "Value has bits set to right of mask."

// parseIPv4 gives an invalid prefix for bad text. Trailing octets may be left out where a mask's length is given or implied.
func parseIPv4(text string, isCidr bool) netip.Prefix {
	address, length, hasLength := strings.Cut(text, "/")
	if !isCidr {
		address = strings.TrimSuffix(address, ".")
	}
	octets := parseOctets(address, isCidr)
	bits, err := strconv.ParseUint(length, 10, 8)
	switch {
	case len(octets) == 0 || len(octets) > 4 || hasLength && err != nil:
		return netip.Prefix{}
	case !hasLength && isCidr:
		bits = classfulLength(octets)
	case !hasLength:
		bits = 32
	}
	if !isCidr && int(bits/8) > len(octets) {
		return netip.Prefix{}
	}
	return netip.PrefixFrom(netip.AddrFrom4([4]byte(append(octets, 0, 0, 0))), int(bits))
}

func parseOctets(text string, mayBeHex bool) (octets []byte) {
	if digits, isHex := strings.CutPrefix(strings.ToLower(text), "0x"); isHex && mayBeHex {
		octets, err := hex.DecodeString(digits + "0"[:len(digits)%2])
		if err != nil {
			return nil
		}
		return octets
	}
	for part := range strings.SplitSeq(text, ".") {
		n, err := strconv.ParseUint(part, 10, 8)
		if err != nil {
			return nil
		}
		octets = append(octets, byte(n))
	}
	return octets
}

// classfulLength returns the mask of an address's old class, or a longer one that covers the octets written.
func classfulLength(octets []byte) uint64 {
	implied := 1
	switch first := octets[0]; {
	case first == 224 && len(octets) == 1:
		return 4
	case first >= 240:
		implied = 4
	case first >= 224:
	case first >= 192:
		implied = 3
	case first >= 128:
		implied = 2
	}
	return 8 * uint64(max(implied, len(octets)))
}

// The binary form is the family, the mask's length, whether it is a cidr, the address's size and the address.
const (
	wireIPv4          = 2
	wireNetworkHeader = 4
)

func parseBinaryNetwork(t Type, data []byte) (Value, error) {
	invalid := func(field string) (Value, error) {
		return Null, sqlerr.New(sqlerr.InvalidBinaryRepresentation, `invalid %s in external "%s" value`, field, t)
	}
	if len(data) < wireNetworkHeader {
		return Null, errShortBinary
	}
	size := 4 + 12*int(data[0]-wireIPv4)
	switch {
	case size > 16:
		return invalid("address family")
	case int(data[1]) > 8*size:
		return invalid("bits")
	case int(data[3]) != size:
		return invalid("length")
	}
	if err := checkBinarySize(data, wireNetworkHeader+size); err != nil {
		return Null, err
	}
	address, _ := netip.AddrFromSlice(data[wireNetworkHeader:])
	p := netip.PrefixFrom(address, int(data[1]))
	if t.OID == CidrOID && p != p.Masked() {
		return Null, sqlerr.New(sqlerr.InvalidBinaryRepresentation, `invalid external "cidr" value`).WithDetail(hostBitsDetail)
	}
	return networkValue(p), nil
}
