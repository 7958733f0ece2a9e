package paste_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/clinfo/clinfo/internal/fakecl"
)

// BenchmarkRead reads 6 MB and ten times that, which is near the limit.
func BenchmarkRead(b *testing.B) {
	texts := map[string]func(size int) string{}
	repeated := func(head, unit string) func(int) string {
		return func(size int) string { return head + strings.Repeat(unit, size/len(unit)) }
	}
	for _, name := range []string{"classic", "human", "raw", "json", "snapshot"} {
		texts[name] = repeated("", write(name, fakecl.Intel.Report(64))+"\n")
	}
	texts["short lines"] = repeated("", "ab\n")
	texts["tiny reports"] = repeated("", "Number of platforms  1\n")
	texts["one line"] = repeated("Number of platforms  1\n  Platform Name  ", "word ")
	texts["joined line"] = repeated("Number of platforms 1 ", "Platform Name a ")
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		for _, megabytes := range []int{6, 60} {
			b.Run(fmt.Sprintf("%s/%dMB", name, megabytes), func(b *testing.B) {
				text := texts[name](megabytes * 1e6)
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					_, _ = read(text)
				}
			})
		}
	}
}
