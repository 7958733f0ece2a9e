package paste

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clinfo/clinfo/internal/layout"
	"github.com/clinfo/clinfo/internal/layout/jsonreport"
	"github.com/clinfo/clinfo/internal/layout/snapshot"
	"github.com/clinfo/clinfo/internal/query"
)

// firstKeys are what a JSON report can start with, also after its keys were reordered.
var firstKeys = []string{snapshot.VersionKey, "platforms", "devices", "icd_loader", "tool_version", "time", "origin", "problems"}

// jsonCollector gathers the lines of one JSON document.
type jsonCollector struct {
	data              []byte
	line              int
	depth             int
	inString, escaped bool
	stringSize        int
	overlong          bool
}

func (c *jsonCollector) open() bool { return c.line > 0 }

func startsDocument(l line) bool {
	if !strings.HasPrefix(l.trimmed(), "{") {
		return false
	}
	if l.number == 1 {
		return true
	}
	_, key, _ := strings.Cut(l.rest[:min(len(l.rest), 300)], `"`)
	key, _, _ = strings.Cut(key, `"`)
	return slices.Contains(firstKeys, key)
}

// collect reports whether the line belongs to a document, and whether it ends it.
func (c *jsonCollector) collect(l line) (taken, complete bool) {
	if !c.open() {
		if !startsDocument(l) {
			return false, false
		}
		c.line = l.number
	} else if !c.inString && (l.body == "" || l.body[0] <= ' ' || l.body[0] == '}') {
		// Only for the numbers of lines. Any other break may be a terminal's, inside a token.
		c.data = append(c.data, '\n')
	}
	for i := range len(l.body) {
		switch b := l.body[i]; {
		case c.escaped:
			c.escaped = false
		case c.inString:
			c.escaped, c.inString = b == '\\', b != '"'
			if c.stringSize++; c.stringSize > query.MaxAnswerSize {
				c.overlong = true
				return true, true
			}
		case b == '"':
			c.inString, c.stringSize = true, 0
		case b == '{':
			c.depth++
		case b == '}':
			if c.depth--; c.depth == 0 {
				c.data = append(c.data, l.body[:i+1]...)
				return true, true
			}
		}
	}
	c.data = append(c.data, l.body...)
	return true, false
}

// read reads the document, and makes way for the next.
func (c *jsonCollector) read() (found layout.Found, err error) {
	data, line, overlong := c.data, c.line, c.overlong
	if *c = (jsonCollector{}); overlong {
		return found, fmt.Errorf("line %d: the JSON holds a string past the limit of 16 MiB", line)
	}
	if bytes.Contains(data, []byte(`"`+snapshot.VersionKey+`"`)) {
		found, err = snapshot.Read(data, line)
	} else {
		found, err = jsonreport.Read(data, line)
	}
	if syntax, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
		line += bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n"))
		err = fmt.Errorf("line %d: broken JSON: %w", line, err)
	}
	return found, err
}
