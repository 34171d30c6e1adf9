package pgwire

import (
	"context"
	"crypto/subtle"
	"encoding/binary"
	"net/netip"
	"strings"

	"github.com/jackc/pgproto3/v2"

	"troupe/gateway/auth"
	"troupe/sql/sqlerr"
)

// What a start-up packet may begin with.
const (
	protocolVersion = 3 << 16
	cancelCode      = 1234<<16 | 5678
	sslCode         = 1234<<16 | 5679
	gssCode         = 1234<<16 | 5680
)

var errLoginTimeout = sqlerr.New(sqlerr.QueryCanceled, "canceling authentication due to timeout")

func (c *conn) logIn() (Login, error) {
	defer func() { <-c.server.loggingIn }()
	ctx, cancel := context.WithTimeoutCause(c.ctx, c.server.config.LoginTimeout, errLoginTimeout)
	defer cancel()
	version, body, err := c.readStartup(ctx)
	if err != nil {
		return Login{}, err
	}
	login, extensions, err := parseLogin(body)
	if err != nil {
		return Login{}, err
	}
	// A connection that has no IP address matches only the rules for all addresses.
	login.Address, _ = netip.ParseAddrPort(c.socket.RemoteAddr().String())
	verifier, err := c.server.config.Admit(auth.Attempt{Address: login.Address.Addr(), Encrypted: c.encrypted, User: login.User, Database: login.Database})
	if err != nil {
		return Login{}, err
	}
	if version != protocolVersion || len(extensions) > 0 {
		c.declineExtensions(extensions)
	}
	if verifier != nil {
		err = c.authenticate(ctx, login.User, *verifier)
	}
	if err == nil {
		c.out.send(&pgproto3.AuthenticationOk{})
	}
	return login, err
}

// readStartup answers the requests that may come first, and returns the start-up message.
func (c *conn) readStartup(ctx context.Context) (version uint32, body []byte, err error) {
	answered := map[uint32]bool{}
	for {
		if err := c.in.nextStartup(ctx); err != nil {
			return 0, nil, err
		}
		if c.in.unread < 4 || c.in.unread > maxSmallMessageBytes {
			return 0, nil, protocolError("invalid length of startup packet")
		}
		if body, err = c.in.readBody(ctx); err != nil {
			return 0, nil, err
		}
		switch code := binary.BigEndian.Uint32(body); {
		case code>>16 == protocolVersion>>16:
			return code, body[4:], nil
		case code == cancelCode:
			c.relayCancel(body)
			return 0, nil, errClientGone
		case code == sslCode && !answered[code] && c.server.config.TLS != nil:
			answered[sslCode], answered[gssCode] = true, true
			if err := c.startTLS(ctx); err != nil {
				return 0, nil, err
			}
		case (code == sslCode || code == gssCode) && !answered[code]:
			answered[code] = true
			if _, err := c.socket.write(ctx, []byte{'N'}); err != nil {
				return 0, nil, err
			}
		default:
			return 0, nil, sqlerr.New(sqlerr.FeatureNotSupported,
				"unsupported frontend protocol %d.%d: server supports 3.0 to 3.0", code>>16, code&0xffff)
		}
	}
}

// relayCancel never answers, so that guessing pids and keys reveals nothing.
func (c *conn) relayCancel(body []byte) {
	var m pgproto3.CancelRequest
	if decodeBody(&m, body) != nil {
		return
	}
	target := c.server.session(int32(m.ProcessID))
	if target != nil && subtle.ConstantTimeEq(int32(target.secret), int32(m.SecretKey)) == 1 {
		target.Cancel()
	}
}

// declineExtensions sends NegotiateProtocolVersion, for which pgproto3 has no type.
func (c *conn) declineExtensions(names []string) {
	var list string
	if len(names) > 0 {
		list = strings.Join(names, "\x00") + "\x00"
	}
	m := binary.BigEndian.AppendUint32([]byte{'v'}, uint32(12+len(list)))
	m = binary.BigEndian.AppendUint32(m, protocolVersion)
	m = binary.BigEndian.AppendUint32(m, uint32(len(names)))
	c.out.pending = append(append(c.out.pending, m...), list...)
}

func (c *conn) authenticate(ctx context.Context, user string, verifier auth.Verifier) error {
	exchange, err := auth.NewExchange(user, verifier)
	if err != nil {
		return err
	}
	var first pgproto3.SASLInitialResponse
	if err := c.ask(ctx, &pgproto3.AuthenticationSASL{AuthMechanisms: []string{auth.Mechanism}}, &first); err != nil {
		return err
	}
	if first.AuthMechanism != auth.Mechanism {
		return protocolError("client selected an invalid SASL authentication mechanism")
	}
	challenge, err := exchange.Challenge(first.Data)
	if err != nil {
		return err
	}
	var final pgproto3.SASLResponse
	if err := c.ask(ctx, &pgproto3.AuthenticationSASLContinue{Data: challenge}, &final); err != nil {
		return err
	}
	proof, err := exchange.Verify(final.Data)
	if err != nil {
		return err
	}
	c.out.send(&pgproto3.AuthenticationSASLFinal{Data: proof})
	return nil
}

// ask sends a step of the authentication, and reads the client's answer.
func (c *conn) ask(ctx context.Context, question pgproto3.BackendMessage, answer pgproto3.FrontendMessage) error {
	c.out.send(question)
	if err := c.out.flush(ctx); err != nil {
		return err
	}
	switch kind, err := c.in.next(ctx); {
	case err != nil:
		return err
	case kind == 'X':
		return errClientGone
	case kind != 'p':
		return protocolError("expected SASL response, got message type %d", kind)
	}
	return c.in.decode(ctx, answer)
}
