// Package auth checks passwords with SCRAM-SHA-256. The server keeps only a Verifier, from which
// the password cannot be read, and the password never crosses the wire.
// It knows nothing of the protocol that carries the messages.
package auth

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/xdg-go/scram"

	"troupe/sql/sqlerr"
)

// Mechanism is the SASL name of the method.
const Mechanism = "SCRAM-SHA-256"

// PostgreSQL's defaults.
const (
	iterations = 4096
	saltBytes  = 16
)

// Verifier is what the server stores of a password. The zero Verifier accepts no password.
type Verifier struct {
	credentials scram.StoredCredentials
}

// NewVerifier derives a verifier with a fresh salt.
func NewVerifier(password string) (Verifier, error) {
	if password == "" {
		return Verifier{}, sqlerr.New(sqlerr.InvalidParameterValue, "empty string is not a valid password")
	}
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil {
		// libpq uses a password that SASLprep refuses as it stands, so the server must too.
		if client, err = scram.SHA256.NewClientUnprepped("", password, ""); err != nil {
			return Verifier{}, err
		}
	}
	credentials, err := client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: string(randomBytes(saltBytes)), Iters: iterations})
	return Verifier{credentials}, err
}

var decoySecret = randomBytes(sha256.Size)

// Decoy returns a verifier for a user who does not exist. It accepts no password, and its salt
// is the same at every attempt, as a real one's would be.
func Decoy(user string) Verifier {
	salt := hmac.New(sha256.New, decoySecret)
	salt.Write([]byte(user))
	return Verifier{scram.StoredCredentials{
		KeyFactors: scram.KeyFactors{Salt: string(salt.Sum(nil)[:saltBytes]), Iters: iterations},
		StoredKey:  randomBytes(sha256.Size),
		ServerKey:  randomBytes(sha256.Size),
	}}
}

var storedForm = regexp.MustCompile(`^` + Mechanism + `\$([1-9][0-9]{0,8}):([\w+/=]+)\$([\w+/=]+):([\w+/=]+)$`)

// ParseVerifier reads the form that String returns.
func ParseVerifier(text string) (Verifier, error) {
	malformed := sqlerr.New(sqlerr.InvalidParameterValue, "invalid %s verifier", Mechanism)
	parts := storedForm.FindStringSubmatch(text)
	if parts == nil {
		return Verifier{}, malformed
	}
	count, countErr := strconv.Atoi(parts[1])
	salt, saltErr := base64.StdEncoding.DecodeString(parts[2])
	storedKey, storedErr := base64.StdEncoding.DecodeString(parts[3])
	serverKey, serverErr := base64.StdEncoding.DecodeString(parts[4])
	if errors.Join(countErr, saltErr, storedErr, serverErr) != nil || len(storedKey) != sha256.Size || len(serverKey) != sha256.Size {
		return Verifier{}, malformed
	}
	factors := scram.KeyFactors{Salt: string(salt), Iters: count}
	return Verifier{scram.StoredCredentials{KeyFactors: factors, StoredKey: storedKey, ServerKey: serverKey}}, nil
}

// String returns the form that PostgreSQL keeps in pg_authid.
func (v Verifier) String() string {
	c, encode := v.credentials, base64.StdEncoding.EncodeToString
	return fmt.Sprintf("%s$%d:%s$%s:%s", Mechanism, c.Iters, encode([]byte(c.Salt)), encode(c.StoredKey), encode(c.ServerKey))
}

// RandomPassword returns 128 random bits as letters and digits, which need no quoting
// in a shell, a URL or a pgpass file.
func RandomPassword() string { return rand.Text() }

func randomBytes(n int) []byte {
	b := make([]byte, n)
	rand.Read(b)
	return b
}
