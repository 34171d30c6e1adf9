package auth

import (
	"github.com/xdg-go/scram"

	"troupe/sql/sqlerr"
)

// Exchange is the server's side of one login: Challenge, then Verify.
type Exchange struct {
	user         string
	conversation *scram.ServerConversation
}

// NewExchange starts a login. As in PostgreSQL, the user name inside the SCRAM messages is ignored.
func NewExchange(user string, v Verifier) (*Exchange, error) {
	server, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return v.credentials, nil })
	if err != nil {
		return nil, err
	}
	return &Exchange{user, server.NewConversation()}, nil
}

// Challenge answers the client's first message.
func (e *Exchange) Challenge(clientFirst []byte) ([]byte, error) {
	reply, err := e.conversation.Step(string(clientFirst))
	if err != nil {
		return nil, malformedMessage(err)
	}
	if e.conversation.AuthzID() != "" {
		return nil, sqlerr.Unsupported("a SCRAM authorization identity")
	}
	return []byte(reply), nil
}

// Verify checks the client's proof, and returns the server's own. A nil error means that
// the client knows the password.
func (e *Exchange) Verify(clientFinal []byte) ([]byte, error) {
	reply, err := e.conversation.Step(string(clientFinal))
	if err != nil && reply != scram.ErrInvalidProof {
		return nil, malformedMessage(err)
	}
	if err != nil || !e.conversation.Valid() {
		return nil, sqlerr.New(sqlerr.InvalidPassword, `password authentication failed for user "%s"`, e.user)
	}
	return []byte(reply), nil
}

func malformedMessage(cause error) error {
	return sqlerr.New(sqlerr.ProtocolViolation, "malformed SCRAM message").WithDetail("%v", cause)
}
