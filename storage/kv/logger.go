package kv

import (
	"fmt"
	"log/slog"
	"strings"
)

// errorLogger passes on Badger's errors, such as a failed compaction, and drops its chatter.
type errorLogger struct{ dir string }

func (l errorLogger) Errorf(format string, args ...any) {
	slog.Error("key-value store", "folder", l.dir, "error", strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (errorLogger) Warningf(string, ...any) {}
func (errorLogger) Infof(string, ...any)    {}
func (errorLogger) Debugf(string, ...any)   {}
