package host

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// keysName is the file that makes its holder a member of a cluster: a private key, and its certificate.
// All hosts have the same and trust no other, since each is trusted with everything. So a new host needs no signing.
const keysName = "cluster.key"

// serverName stands in the certificate for every host, whatever its address.
const serverName = "node.troupe.invalid"

func newKeys(cluster string) ([]byte, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	certificate, key, err := selfSigned(&x509.Certificate{
		Subject: pkix.Name{CommonName: "cluster " + cluster}, DNSNames: []string{serverName},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, private)
	return append(certificate, key...), err
}

// selfSigned completes a template, and returns the certificate and its key as PEM.
func selfSigned(template *x509.Certificate, private crypto.Signer) (certificate, key []byte, err error) {
	// No wrong clock, and no passing of time, may take a cluster apart.
	template.NotBefore, template.NotAfter = time.Unix(0, 0), time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)
	certificate, err = x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), errors.Join(err, keyErr)
}

// readKeys returns the configuration of both ends of a connection between hosts.
func readKeys(dir, cluster string) (*tls.Config, error) {
	path := filepath.Join(dir, keysName)
	keys, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	own, err := tls.X509KeyPair(keys, keys)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	} else if owner := own.Leaf.Subject.CommonName; owner != "cluster "+cluster {
		return nil, fmt.Errorf("%s has the keys of %q, and its folder is of cluster %s", path, owner, cluster)
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(own.Leaf)
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{own}, ServerName: serverName,
		RootCAs: trusted, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
	}, nil
}
