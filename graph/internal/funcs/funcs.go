// Package funcs holds the engines' built-in functions for known arguments. They
// come from libraries where those match; a test compares each with the engine.
package funcs

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"math"
	"strings"

	"github.com/hashicorp/go-cty-funcs/cidr"
	"github.com/hashicorp/go-cty-funcs/crypto"
	"github.com/hashicorp/go-cty-funcs/encoding"
	"github.com/hashicorp/go-cty-funcs/filesystem"
	"github.com/hashicorp/go-cty-funcs/uuid"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// Table returns the functions by name. Relative paths start at root.
func Table(root string) map[string]function.Function {
	table := map[string]function.Function{
		"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "log": ofFloats(logarithm),
		"max": stdlib.MaxFunc, "min": stdlib.MinFunc, "parseint": stdlib.ParseIntFunc, "pow": ofFloats(math.Pow),
		"signum": signum, "sum": sum,

		"chomp": stdlib.ChompFunc, "format": stdlib.FormatFunc, "formatlist": stdlib.FormatListFunc,
		"indent": notNegative(stdlib.IndentFunc, 0), "join": stdlib.JoinFunc, "lower": stdlib.LowerFunc,
		"regexall": stdlib.RegexAllFunc, "replace": replace, "split": stdlib.SplitFunc, "strrev": stdlib.ReverseFunc,
		"substr": stdlib.SubstrFunc, "title": stdlib.TitleFunc, "trim": stdlib.TrimFunc,
		"trimprefix": stdlib.TrimPrefixFunc, "regex": stdlib.RegexFunc,
		"trimspace": stdlib.TrimSpaceFunc, "trimsuffix": stdlib.TrimSuffixFunc, "upper": stdlib.UpperFunc,
		"startswith": stringTest(strings.HasPrefix), "endswith": stringTest(strings.HasSuffix),
		"strcontains": stringTest(strings.Contains),

		"alltrue": quantifier(false), "anytrue": quantifier(true), "chunklist": stdlib.ChunklistFunc,
		"compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc, "contains": stdlib.ContainsFunc,
		"distinct": distinct, "element": stdlib.ElementFunc, "index": index, "keys": stdlib.KeysFunc,
		"matchkeys": matchkeys, "merge": stdlib.MergeFunc, "one": one, "range": stdlib.RangeFunc,
		"reverse": stdlib.ReverseListFunc, "setintersection": stdlib.SetIntersectionFunc,
		"setproduct":  stdlib.SetProductFunc,
		"setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc, "slice": stdlib.SliceFunc,
		"sort": stdlib.SortFunc, "transpose": transpose, "values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,

		"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number),
		"tostring": stdlib.MakeToFunc(cty.String),

		"base64decode": base64decode, "base64encode": encoding.Base64EncodeFunc, "urlencode": encoding.URLEncodeFunc,
		"csvdecode": stdlib.CSVDecodeFunc, "jsondecode": stdlib.JSONDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc,
		"yamldecode": yaml.YAMLDecodeFunc, "yamlencode": yaml.YAMLEncodeFunc, "urldecode": urldecode,
		"base64gzip": base64gzip, "base64gunzip": base64gunzip,
		"textencodebase64": textencodebase64, "textdecodebase64": textdecodebase64,

		"formatdate": stdlib.FormatDateFunc, "timeadd": stdlib.TimeAddFunc, "timecmp": timecmp,

		"cidrhost": cidr.HostFunc, "cidrnetmask": cidr.NetmaskFunc, "cidrsubnet": notNegative(cidr.SubnetFunc, 1),
		"cidrsubnets": cidr.SubnetsFunc, "cidrcontains": cidrcontains,

		"rsadecrypt": crypto.RsaDecryptFunc, "uuidv5": uuid.V5Func,

		"abspath": abspath(root), "basename": filesystem.BasenameFunc, "dirname": filesystem.DirnameFunc,
		"pathexpand": filesystem.PathExpandFunc, "file": filesystem.MakeFileFunc(root, false),
		"filebase64": filesystem.MakeFileFunc(root, true), "fileexists": filesystem.MakeFileExistsFunc(root),
		"fileset": filesystem.MakeFileSetFunc(root),
	}
	algorithms := map[string]func() hash.Hash{
		"md5": md5.New, "sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New,
	}
	read := table["filebase64"]
	for name, algorithm := range algorithms {
		table[name], table["file"+name] = digests(read, algorithm, hex.EncodeToString)
		if name == "sha256" || name == "sha512" {
			table["base64"+name], table["filebase64"+name] = digests(read, algorithm, base64.StdEncoding.EncodeToString)
		}
	}
	return table
}

// define returns a function with fixed parameters, none of which may be null.
func define(result cty.Type, params []cty.Type, body func([]cty.Value) (cty.Value, error)) function.Function {
	spec := &function.Spec{
		Type: function.StaticReturnType(result),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return body(args) },
	}
	for _, ty := range params {
		spec.Params = append(spec.Params, function.Parameter{Type: ty})
	}
	return function.New(spec)
}
