package display

import "strings"

// Nearest returns the name that takes the fewest edits to reach from typed,
// ignoring case. A typed name may be just the end of a long one.
func Nearest(typed string, names []string) string {
	typed = strings.ToUpper(Shorten(typed, 100))
	best, bestCost := "", 0
	for _, name := range names {
		upper := strings.ToUpper(name)
		cost := 2 * editDistance(typed, upper)
		for at, r := range upper {
			if r == '_' && len(upper)-at > 4 {
				cost = min(cost, 2*editDistance(typed, upper[at+1:])+3)
			}
		}
		if best == "" || cost < bestCost {
			best, bestCost = name, cost
		}
	}
	return best
}

// editDistance counts insertions, deletions, changes and swaps of neighbours.
func editDistance(a, b string) int {
	older, old, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range current {
		current[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, old, current = old, current, older
		current[0] = i
		for j := 1; j <= len(b); j++ {
			change := old[j-1]
			if a[i-1] != b[j-1] {
				change++
			}
			current[j] = min(change, old[j]+1, current[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				current[j] = min(current[j], older[j-2]+1)
			}
		}
	}
	return current[len(b)]
}
