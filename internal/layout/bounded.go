package layout

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/clinfo/clinfo/internal/query"
)

// ErrLongList is the error of a Bounded that is too long.
var ErrLongList = fmt.Errorf("a list is past the limits of %d devices and %d platforms", query.MaxDevices, query.MaxPlatforms)

// Bounded is a JSON array that refuses to outgrow the limit on devices, since
// an item of three bytes may take hundreds in memory.
type Bounded[Item any] []Item

// UnmarshalJSON implements json.Unmarshaler.
func (b *Bounded[Item]) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	switch opening, _ := decoder.Token(); opening {
	case nil:
		return nil
	case json.Delim('['):
	default:
		return &json.UnmarshalTypeError{Value: "value", Type: reflect.TypeFor[[]Item]()}
	}
	for *b = (Bounded[Item]{}); decoder.More(); {
		if len(*b) == query.MaxDevices {
			return ErrLongList
		}
		var item Item
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		*b = append(*b, item)
	}
	return nil
}
