package function

import (
	"fmt"
	"math/big"
	"net/netip"
	"strconv"
	"strings"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

var (
	asInet = asEncoded(types.Inet, types.DecodeNetwork, types.EncodeNetwork)
	asCidr = asEncoded(types.Cidr, types.DecodeNetwork, func(dst []byte, p netip.Prefix) []byte { return types.EncodeNetwork(dst, p.Masked()) })

	errAddressRange = sqlerr.New(sqlerr.NumericValueOutOfRange, "result is out of range")
)

func init() {
	type prefix = netip.Prefix
	defineRelabel(types.Cidr, types.Inet, Implicit)
	defineCast(types.Inet, types.Cidr, Assignment, lift1(asInet, asCidr, func(p prefix) (prefix, error) { return p, nil })).infallible()
	declareAddressArithmetic()

	covers := func(a, b prefix) bool { return a.Bits() <= b.Bits() && a.Overlaps(b) }
	defineSafe2(">>=", asInet, asInet, asBool, covers)
	defineSafe2("<<=", asInet, asInet, asBool, func(a, b prefix) bool { return covers(b, a) })
	defineSafe2(">>", asInet, asInet, asBool, func(a, b prefix) bool { return a.Bits() < b.Bits() && a.Overlaps(b) })
	defineSafe2("<<", asInet, asInet, asBool, func(a, b prefix) bool { return a.Bits() > b.Bits() && a.Overlaps(b) })
	defineSafe2("&&", asInet, asInet, asBool, prefix.Overlaps)
	defineSafe2("inet_same_family", asInet, asInet, asBool, sameFamily)

	defineSafe1("abbrev", asInet, asText, func(p prefix) []byte { return types.AppendNetwork(nil, p, false) })
	defineSafe1("abbrev", asCidr, asText, abbreviateNetwork)
	defineSafe1("host", asInet, asText, func(p prefix) []byte { return types.AppendNetwork(nil, hostOf(p.Addr()), false) })
	defineSafe1("family", asInet, asInt4, func(p prefix) int64 { return 4 + 2*oneIf(p.Addr().Is6()) })
	defineSafe1("masklen", asInet, asInt4, func(p prefix) int64 { return int64(p.Bits()) })
	defineSafe1("network", asInet, asCidr, prefix.Masked)
	defineSafe1("netmask", asInet, asInet, func(p prefix) prefix { return hostOf(netmask(p)) })
	defineSafe1("hostmask", asInet, asInet, func(p prefix) prefix { return hostOf(invertAddress(netmask(p))) })
	defineSafe1("broadcast", asInet, asInet, func(p prefix) prefix {
		return netip.PrefixFrom(combineAddresses(p.Addr(), netmask(p), func(a, mask byte) byte { return a | ^mask }), p.Bits())
	})
	for _, as := range []goType[prefix]{asInet, asCidr} {
		define2("set_masklen", as, asInt4, as, func(p prefix, bits int64) (prefix, error) {
			if bits == -1 {
				return hostOf(p.Addr()), nil
			}
			if p = netip.PrefixFrom(p.Addr(), int(bits)); !p.IsValid() {
				return p, sqlerr.New(sqlerr.InvalidParameterValue, "invalid mask length: %d", bits)
			}
			return p, nil
		})
	}
	define2("inet_merge", asInet, asInet, asCidr, func(a, b prefix) (prefix, error) {
		if !sameFamily(a, b) {
			return a, sqlerr.New(sqlerr.InvalidParameterValue, "cannot merge addresses from different families")
		}
		for a.Bits() > b.Bits() || !a.Overlaps(b) {
			a = netip.PrefixFrom(a.Addr(), a.Bits()-1)
		}
		return a, nil
	})
}

func declareAddressArithmetic() {
	type prefix = netip.Prefix
	mixed := func(verb string) error {
		return sqlerr.New(sqlerr.InvalidParameterValue, "cannot %s inet values of different sizes", verb)
	}
	bitwise := func(name, verb string, combine func(a, b byte) byte) {
		define2(name, asInet, asInet, asInet, func(a, b prefix) (prefix, error) {
			if !sameFamily(a, b) {
				return a, mixed(verb)
			}
			return netip.PrefixFrom(combineAddresses(a.Addr(), b.Addr(), combine), max(a.Bits(), b.Bits())), nil
		})
	}
	bitwise("&", "AND", func(a, b byte) byte { return a & b })
	bitwise("|", "OR", func(a, b byte) byte { return a | b })
	defineSafe1("~", asInet, asInet, func(p prefix) prefix { return netip.PrefixFrom(invertAddress(p.Addr()), p.Bits()) })

	number := func(p prefix) *big.Int { return new(big.Int).SetBytes(p.Addr().AsSlice()) }
	advance := func(p prefix, by int64) (prefix, error) {
		n := number(p)
		if n.Add(n, big.NewInt(by)); n.Sign() < 0 || n.BitLen() > p.Addr().BitLen() {
			return p, errAddressRange
		}
		address, _ := netip.AddrFromSlice(n.FillBytes(p.Addr().AsSlice()))
		return netip.PrefixFrom(address, p.Bits()), nil
	}
	defineCommutative("+", asInet, asInt8, asInet, advance)
	define2("-", asInet, asInt8, asInet, func(p prefix, by int64) (prefix, error) { return advance(p, -by) })
	define2("-", asInet, asInet, asInt8, func(a, b prefix) (int64, error) {
		if !sameFamily(a, b) {
			return 0, mixed("subtract")
		}
		// The difference of two IPv6 addresses wraps around, as PostgreSQL's does.
		n := number(a)
		if n.Sub(n, number(b)); n.BitLen() == 128 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(int64(n.Sign())), 128))
		}
		if !n.IsInt64() {
			return 0, errAddressRange
		}
		return n.Int64(), nil
	})
}

func sameFamily(a, b netip.Prefix) bool { return a.Addr().Is4() == b.Addr().Is4() }

func hostOf(address netip.Addr) netip.Prefix { return netip.PrefixFrom(address, address.BitLen()) }

func combineAddresses(a, b netip.Addr, combine func(a, b byte) byte) netip.Addr {
	octets := a.AsSlice()
	for i, octet := range b.AsSlice() {
		octets[i] = combine(octets[i], octet)
	}
	combined, _ := netip.AddrFromSlice(octets)
	return combined
}

func invertAddress(a netip.Addr) netip.Addr {
	return combineAddresses(a, a, func(octet, _ byte) byte { return ^octet })
}

func netmask(p netip.Prefix) netip.Addr {
	ones := combineAddresses(p.Addr(), p.Addr(), func(_, _ byte) byte { return 0xff })
	return netip.PrefixFrom(ones, p.Bits()).Masked().Addr()
}

// appendNetworkInFull writes the text that a cast gives, which always has the mask's length.
func appendNetworkInFull(dst []byte, v *vector.Vector, row int) []byte {
	return types.AppendNetwork(dst, asInet.get(v, row), true)
}

// abbreviateNetwork leaves out the parts of an address that its mask does not reach.
func abbreviateNetwork(p netip.Prefix) []byte {
	var parts []string
	octets := p.Addr().AsSlice()
	if p.Addr().Is4() {
		for _, octet := range octets[:max((p.Bits()+7)/8, 1)] {
			parts = append(parts, strconv.Itoa(int(octet)))
		}
		return fmt.Appendf(nil, "%s/%d", strings.Join(parts, "."), p.Bits())
	}
	if full := types.AppendNetwork(nil, p, true); strings.Contains(string(full), ".") {
		ipv4 := abbreviateNetwork(netip.PrefixFrom(netip.AddrFrom4([4]byte(octets[12:])), max(p.Bits()-96, 0)))
		address, _, _ := strings.Cut(string(ipv4), "/")
		return fmt.Appendf(full[:strings.LastIndexByte(string(full), ':')+1], "%s/%d", address, p.Bits())
	}
	// The longest run of zeros becomes a colon, or two at the end.
	run, longest, longestEnd := 0, 0, 0
	for i := range max((p.Bits()+15)/16, 2) {
		word := int(octets[2*i])<<8 | int(octets[2*i+1])
		if parts, run = append(parts, fmt.Sprintf("%x", word)), run+1; word != 0 {
			run = 0
		} else if run > longest {
			longest, longestEnd = run, i+1
		}
	}
	if longest == 0 {
		return fmt.Appendf(nil, "%s/%d", strings.Join(parts, ":"), p.Bits())
	}
	return fmt.Appendf(nil, "%s::%s/%d", strings.Join(parts[:longestEnd-longest], ":"), strings.Join(parts[longestEnd:], ":"), p.Bits())
}
