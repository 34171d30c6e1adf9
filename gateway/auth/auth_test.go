package auth

import (
	"strings"
	"testing"

	"github.com/xdg-go/scram"

	"troupe/sql/sqlerr"
)

// Made by PostgreSQL 16 for the password "pencil".
const pencil = "SCRAM-SHA-256$4096:6VxFs4MaZf89GAG3ucZFrg==$PAEj/EQai3qBVoP9+GijLr0SlVWhOGJcaCJLF1yYBRs=:/czXnyK5WC+GEA9yAK+eEfEvB5Psu9lMuRaoXHsGgqU="

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func logIn(v Verifier, preparedPassword string) error {
	client := must(scram.SHA256.NewClientUnprepped("", preparedPassword, "")).WithMinIterations(0).NewConversation()
	exchange := must(NewExchange("alice", v))
	challenge := must(exchange.Challenge([]byte(must(client.Step("")))))
	proof, err := exchange.Verify([]byte(must(client.Step(string(challenge)))))
	if err == nil {
		_, err = client.Step(string(proof))
	}
	return err
}

func TestPostgresVerifier(t *testing.T) {
	v := must(ParseVerifier(pencil))
	if v.String() != pencil {
		t.Errorf("got %s", v)
	}
	if err := logIn(v, "pencil"); err != nil {
		t.Error(err)
	}
	for _, damaged := range []string{"", "md5abc", pencil + "\n", pencil[:len(pencil)-4], strings.Replace(pencil, "4096", "0", 1)} {
		if _, err := ParseVerifier(damaged); err == nil {
			t.Errorf("accepted %q", damaged)
		}
	}
}

func TestPasswordsArePreparedAsInLibpq(t *testing.T) {
	random := RandomPassword()
	for password, prepared := range map[string]string{random: random, "I\u00adX": "IX", "a\ab\u00ad": "a\ab\u00ad"} {
		if err := logIn(must(ParseVerifier(must(NewVerifier(password)).String())), prepared); err != nil {
			t.Errorf("%q: %v", password, err)
		}
	}
	if _, err := NewVerifier(""); err == nil {
		t.Error("accepted an empty password")
	}
}

func TestWrongPasswords(t *testing.T) {
	for _, v := range []Verifier{must(ParseVerifier(pencil)), Decoy("alice"), {}} {
		if err := logIn(v, "pen"); !sqlerr.Is(err, sqlerr.InvalidPassword) {
			t.Errorf("%s: got %v, want 28P01", v, err)
		}
	}
	if salt := Decoy("a").credentials.Salt; salt != Decoy("a").credentials.Salt || salt == Decoy("b").credentials.Salt {
		t.Error("a decoy's salt must depend on the user alone")
	}
}

func TestMalformedMessages(t *testing.T) {
	v := must(ParseVerifier(pencil))
	for _, first := range []string{"", "n,,", "p=tls-server-end-point,,n=,r=x", "n,a=root,n=,r=x"} {
		if _, err := must(NewExchange("alice", v)).Challenge([]byte(first)); err == nil {
			t.Errorf("accepted %q", first)
		}
	}
	exchange := must(NewExchange("alice", v))
	must(exchange.Challenge([]byte("n,,n=,r=x")))
	if _, err := exchange.Verify([]byte("c=biws,r=other,p=AAAA")); !sqlerr.Is(err, sqlerr.ProtocolViolation) {
		t.Errorf("got %v, want 08P01", err)
	}
}
