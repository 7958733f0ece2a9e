package testkit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Eventually waits until something holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until " + what)
		}
	}
}

// IsLoaded reports whether any process has the library mapped.
func IsLoaded(library string) bool {
	maps, _ := filepath.Glob("/proc/[0-9]*/maps")
	for _, path := range maps {
		if mapped, _ := os.ReadFile(path); strings.Contains(string(mapped), library) {
			return true
		}
	}
	return false
}
