package funcs

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"hash"
	"io"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
)

func stringParams(n int) []cty.Type { return slices.Repeat([]cty.Type{cty.String}, n) }

func stringTest(test func(string, string) bool) function.Function {
	return define(cty.Bool, stringParams(2), func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	})
}

func stringMap(change func(string) (string, error)) function.Function {
	return define(cty.String, stringParams(1), func(args []cty.Value) (cty.Value, error) {
		text, err := change(args[0].AsString())
		return cty.StringVal(text), err
	})
}

// replace takes a pattern between slashes as a regular expression, which cty's does not.
var replace = define(cty.String, stringParams(3), func(args []cty.Value) (cty.Value, error) {
	if pattern := args[1].AsString(); len(pattern) > 1 && pattern[0] == '/' && pattern[len(pattern)-1] == '/' {
		return stdlib.RegexReplace(args[0], cty.StringVal(pattern[1:len(pattern)-1]), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
})

// base64decode is not the library's, which logs the bytes that are no text. They may be a secret.
var base64decode = stringMap(func(text string) (string, error) {
	decoded, err := base64.StdEncoding.DecodeString(text)
	if !utf8.Valid(decoded) {
		return "", errors.New("the result is not UTF-8")
	}
	return string(decoded), err
})

var urldecode = stringMap(url.QueryUnescape)

var base64gzip = stringMap(func(text string) (string, error) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(text))
	// The engines' output has the marker of a flush in it.
	err = errors.Join(err, writer.Flush(), writer.Close())
	return base64.StdEncoding.EncodeToString(packed.Bytes()), err
})

// maxUnpacked is more text than the evaluator allows in one value, so a result that is cut short is never used.
const maxUnpacked = 33_000_000

var base64gunzip = stringMap(func(text string) (string, error) {
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text)))
	if err != nil {
		return "", err
	}
	unpacked, err := io.ReadAll(io.LimitReader(reader, maxUnpacked))
	return string(unpacked), err
})

func recoder(recode func(string, encoding.Encoding) (string, error)) function.Function {
	return define(cty.String, stringParams(2), func(args []cty.Value) (cty.Value, error) {
		charset, err := ianaindex.IANA.Encoding(args[1].AsString())
		if err != nil || charset == nil {
			return cty.NilVal, errors.New("unknown encoding")
		}
		text, err := recode(args[0].AsString(), charset)
		return cty.StringVal(text), err
	})
}

var textencodebase64 = recoder(func(text string, charset encoding.Encoding) (string, error) {
	encoded, err := charset.NewEncoder().Bytes([]byte(text))
	return base64.StdEncoding.EncodeToString(encoded), err
})

var textdecodebase64 = recoder(func(text string, charset encoding.Encoding) (string, error) {
	encoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return "", err
	}
	return charset.NewDecoder().String(string(encoded))
})

var timecmp = define(cty.Number, stringParams(2), func(args []cty.Value) (cty.Value, error) {
	first, firstErr := time.Parse(time.RFC3339, args[0].AsString())
	second, secondErr := time.Parse(time.RFC3339, args[1].AsString())
	return cty.NumberIntVal(int64(first.Compare(second))), errors.Join(firstErr, secondErr)
})

var cidrcontains = define(cty.Bool, stringParams(2), func(args []cty.Value) (cty.Value, error) {
	outer, outerErr := netip.ParsePrefix(args[0].AsString())
	inner, innerErr := netip.ParsePrefix(args[1].AsString())
	if address, err := netip.ParseAddr(args[1].AsString()); err == nil {
		inner, innerErr = address.Prefix(address.BitLen())
	}
	return cty.BoolVal(outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())), errors.Join(outerErr, innerErr)
})

func abspath(root string) function.Function {
	return stringMap(func(path string) (string, error) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		path, err := filepath.Abs(path)
		return filepath.ToSlash(path), err
	})
}

// digests returns the function that hashes a string and the one that hashes a file.
func digests(
	filebase64 function.Function, algorithm func() hash.Hash, encode func([]byte) string,
) (ofString, ofFile function.Function) {
	digest := func(content io.Reader) (string, error) {
		state := algorithm()
		_, err := io.Copy(state, content)
		return encode(state.Sum(nil)), err
	}
	return stringMap(func(text string) (string, error) { return digest(strings.NewReader(text)) }),
		stringMap(func(path string) (string, error) {
			content, err := filebase64.Call([]cty.Value{cty.StringVal(path)})
			if err != nil {
				return "", err
			}
			return digest(base64.NewDecoder(base64.StdEncoding, strings.NewReader(content.AsString())))
		})
}
