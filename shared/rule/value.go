package rule

import (
	"errors"
	"math/big"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/go-json-experiment/json"

	"github.com/oncue-chat/oncue/shared/wire"
)

var errInexact = errors.New("a number that is too large or too precise to compare exactly")

// lazyObject converts a JSON object if the rule looks at it. A member that cannot be converted
// fails only the rules that read it.
func lazyObject(name string, raw wire.JSON) func() ref.Val {
	return func() ref.Val {
		var members map[string]wire.JSON
		if len(raw) > 0 && json.Unmarshal(raw, &members) != nil {
			return types.NewErr("%s is not a JSON object", name)
		}
		object := make(map[string]any, len(members))
		for key, member := range members {
			v, err := value(member)
			if err != nil {
				v = types.NewErr("%s.%s holds %v", name, key, err)
			}
			object[key] = v
		}
		return types.NewStringInterfaceMap(types.DefaultTypeAdapter, object)
	}
}

func value(raw wire.JSON) (any, error) {
	switch raw.Kind() {
	case '0':
		return number(string(raw))
	case '[':
		var items []wire.JSON
		err := json.Unmarshal(raw, &items)
		list := make([]any, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			list[i], err = value(items[i])
		}
		return list, err
	case '{':
		var members map[string]wire.JSON
		err := json.Unmarshal(raw, &members)
		object := make(map[string]any, len(members))
		for key, member := range members {
			if object[key], err = value(member); err != nil {
				break
			}
		}
		return object, err
	}
	var scalar any
	err := json.Unmarshal(raw, &scalar)
	return scalar, err
}

// number gives a whole number as an integer, however it is spelled. A fraction becomes a double
// only if that double prints as the same number: among such numbers, rounding keeps order and
// equality. So 0.10 is fine, and 5.0000000000000000001 cannot pass for 5.
func number(text string) (any, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	// Exact arithmetic on an exponent such as 1e-999999 is slow, so the double is consulted first.
	rounded, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, errInexact
	}
	if rounded == 0 {
		if digits, _, _ := strings.Cut(strings.ToLower(text), "e"); strings.ContainsAny(digits, "123456789") {
			return nil, errInexact // 1e-999 only rounds to zero.
		}
		return int64(0), nil
	}
	exact, ok := new(big.Rat).SetString(text)
	switch {
	case !ok:
	case exact.IsInt() && exact.Num().IsInt64():
		return exact.Num().Int64(), nil
	case exact.IsInt() && exact.Num().IsUint64():
		return exact.Num().Uint64(), nil
	case !exact.IsInt():
		if printed, _ := new(big.Rat).SetString(strconv.FormatFloat(rounded, 'e', -1, 64)); printed.Cmp(exact) == 0 {
			return rounded, nil
		}
	}
	return nil, errInexact
}
