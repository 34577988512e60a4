package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/netip"
	"os"
	"reflect"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/oncue-chat/oncue/shared/wire"
)

// asText obeys a byte-order mark, as Notepad and PowerShell write them.
func asText(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// open opens a file, or standard input for "-".
func (s streams) open(name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(s.in), nil
	}
	return os.Open(name)
}

// readText reads a file as text, up to so many bytes.
func (s streams) readText(name string, most int64) ([]byte, error) {
	file, err := s.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(asText(file), most))
}

// A moment is a flag's time: in RFC 3339, as a UTC day, or as so long ago.
type moment struct{ at time.Time }

func (m *moment) UnmarshalText(text []byte) error {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, string(text)); err == nil {
			m.at = at
			return nil
		}
	}
	ago, err := time.ParseDuration(string(text))
	if err != nil || ago < 0 {
		return errors.New("must be a time such as 2027-01-31T09:00:00Z, a UTC day such as 2027-01-31, or an age such as 2h")
	}
	m.at = time.Now().Add(-ago)
	return nil
}

// A filter narrows a list. An empty one is most likely a variable that was not set, and would list everything.
type filter string

func (f *filter) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return errors.New("is empty; give it a value, or leave it out")
	}
	*f = filter(text)
	return nil
}

// decodeRange reads an --allow-net. It takes no bare address, so that what is opened is always spelled out.
func decodeRange(ctx *kong.DecodeContext, into reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("range", &text); err != nil {
		return err
	}
	if prefix, err := netip.ParsePrefix(text); err == nil {
		into.Set(reflect.ValueOf(prefix))
		return nil
	} else if address, err := netip.ParseAddr(text); err == nil {
		return fmt.Errorf("must be a range; for that one address, write %s", netip.PrefixFrom(address, address.BitLen()))
	}
	return fmt.Errorf("must be a range of IP addresses, such as 127.0.0.1/32 or 10.0.0.0/16, not %q", text)
}

// decodeLevel reads a --log-level.
func decodeLevel(ctx *kong.DecodeContext, into reflect.Value) error {
	var text string
	var level slog.Level
	if ctx.Scan.PopValueInto("level", &text) != nil || level.UnmarshalText([]byte(text)) != nil {
		return errors.New("must be debug, info, warn or error")
	}
	into.Set(reflect.ValueOf(level))
	return nil
}

// A jsonText is JSON that someone typed.
type jsonText struct{ value wire.JSON }

func (j *jsonText) UnmarshalText(text []byte) error {
	j.value = wire.JSON(text).Clone()
	if !j.value.IsValid() {
		return errors.New(`must be JSON, such as {"level":7}`)
	}
	return nil
}
