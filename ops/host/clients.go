package host

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"troupe/gateway/auth"
	"troupe/storage/disk"
)

// These have PostgreSQL's names.
const (
	rulesName       = "pg_hba.conf"
	certificateName = "server.crt"
	keyName         = "server.key"
)

// readRules is called for each client, so an edit counts at once.
func readRules(dir string) (auth.Rules, error) {
	path := filepath.Join(dir, rulesName)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte(auth.DefaultRules)
	} else if err != nil {
		return nil, err
	}
	rules, err := auth.ParseRules(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s, %w", path, err)
	}
	return rules, nil
}

// clientTLS returns the configuration for clients. A folder with no certificate gets one that it has signed itself.
func clientTLS(dir, address string) (*tls.Config, error) {
	certificatePath, keyPath := filepath.Join(dir, certificateName), filepath.Join(dir, keyName)
	if _, err := os.Stat(certificatePath); errors.Is(err, fs.ErrNotExist) {
		if err := writeOwnCertificate(certificatePath, keyPath, address); err != nil {
			return nil, err
		}
	}
	own, err := tls.LoadX509KeyPair(certificatePath, keyPath)
	if err != nil {
		return nil, fmt.Errorf("%s and %s: %w", certificatePath, keyName, err)
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{own}}, nil
}

func writeOwnCertificate(certificatePath, keyPath, address string) error {
	// Not every client's TLS has Ed25519.
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: address}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	if ip := net.ParseIP(address); ip == nil {
		template.DNSNames = []string{address}
	} else if template.IPAddresses = []net.IP{ip}; ip.IsLoopback() {
		template.DNSNames = []string{"localhost"}
	}
	certificate, key, err := selfSigned(template, private)
	if err != nil {
		return err
	}
	// A key of the operator's own, whose certificate is yet to come, must not be lost.
	if _, err := os.Stat(keyPath); err == nil {
		if err := os.Rename(keyPath, keyPath+"."+rand.Text()[:6]); err != nil {
			return err
		}
	}
	if err := disk.WriteFile(keyPath, key, nil); err != nil {
		return err
	}
	return disk.WriteFile(certificatePath, certificate, nil)
}
