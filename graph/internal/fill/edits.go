package fill

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tfstage/graph/internal/config"
	"tfstage/graph/internal/memo"
)

// Nearly every edit is an insertion, so the user's own text and its references stay in the copy.

type insertion struct {
	at   int
	text string
	// order ranks those at one place: ends of inner wrappings, of outer ones, starts of outer ones, of inner ones.
	order int
	// inString says that, in a JSON file, at counts the decoded bytes of the string that it is in.
	inString bool
}

const last = 1 << 62

// file is one configuration file with its edits.
type file struct {
	source     []byte
	insertions []insertion
	added      string // blocks at its end
	lines      []int  // the source's line for each of the copy, once it is written
}

type files struct {
	loader *config.Loader
	byName map[string]*file
}

func isJSON(name string) bool { return strings.HasSuffix(name, ".json") }

func (fs files) open(name string) *file {
	read := func() *file { return &file{source: fs.loader.Source(filepath.FromSlash(name))} }
	return memo.Get(fs.byName, filepath.ToSlash(name), read)
}

// wrap puts text around a part of an expression. Of two wrappings of one range, the later is outside.
func (fs files) wrap(r hcl.Range, before, after string) {
	f := fs.open(r.Filename)
	const step = 1 << 20
	outward, inJSON := (r.End.Byte-r.Start.Byte)*step+len(f.insertions)%step, isJSON(r.Filename)
	f.insertions = append(f.insertions,
		insertion{r.Start.Byte, before, last - outward, inJSON}, insertion{r.End.Byte, after, outward, inJSON})
}

// insertIn puts text between two parts of an expression.
func (fs files) insertIn(name string, at int, text string) {
	f := fs.open(name)
	f.insertions = append(f.insertions, insertion{at: at, text: text, inString: isJSON(name)})
}

// editable returns the range of an argument that can be wrapped as a whole. In JSON that takes a "${...}" string.
func editable(e hclsyntax.Expression) (hcl.Range, bool) {
	if !isJSON(e.Range().Filename) {
		return e.Range(), true
	}
	if template, isWrap := e.(*hclsyntax.TemplateWrapExpr); isWrap {
		return template.Wrapped.Range(), true
	}
	return hcl.Range{}, false
}

// prepend puts an item first in the list or the body that the first bracket in r opens.
func (fs files) prepend(r hcl.Range, bracket byte, item, separator string) {
	f := fs.open(r.Filename)
	at := r.Start.Byte + bytes.IndexByte(f.source[r.Start.Byte:], bracket) + 1
	if next := bytes.TrimSpace(f.source[at:]); separator == "," && (next[0] == ']' || next[0] == '}') {
		separator = ""
	}
	f.insertions = append(f.insertions, insertion{at: at, text: item + separator})
}

// addArgument gives a block one more. inJSON is how that syntax writes the value.
func (fs files) addArgument(b *config.Block, name, expression, inJSON string) {
	r := b.Ranges[0]
	if isJSON(r.Filename) {
		fs.prepend(r, '{', jsonString(name)+":"+inJSON, ",")
		return
	}
	fs.prepend(r, '{', "\n"+name+" = "+expression, "\n")
	// The range of a block that has one argument between its braces, and no line break, ends with that argument.
	if slices.ContainsFunc(slices.AppendSeq(b.Exprs(), maps.Values(b.Meta)), func(e *config.Expr) bool { return e.Range.End == r.End }) {
		f := fs.open(r.Filename)
		f.insertions = append(f.insertions, insertion{at: r.End.Byte, text: "\n", order: last})
	}
}

// addDependency makes a block come after a resource.
func (fs files) addDependency(b *config.Block, name string) {
	switch after := b.Meta["depends_on"]; {
	case after == nil:
		fs.addArgument(b, "depends_on", "["+name+"]", "["+jsonString(name)+"]")
	case isJSON(after.Range.Filename):
		fs.prepend(after.Range, '[', jsonString(name), ",")
	default:
		fs.prepend(after.Range, '[', name, ",")
	}
}

// declare adds blocks to the module at a path. They go into a file that is there, since fileset() would see a new one.
func (fs files) declare(path, blocks string) {
	name := filepath.Join(fs.loader.Dir(path), "tfstage_trial.tf")
	// Override files come last, and cannot declare anything.
	if all := slices.DeleteFunc(fs.loader.Files(path), isJSON); len(all) > 0 && !strings.Contains(filepath.Base(all[0]), "override.") {
		name = all[0]
	}
	fs.open(name).added += "\n" + blocks + "\n"
}

func jsonString(text string) string {
	quoted, _ := json.Marshal(text) // a string always can be
	return string(quoted)
}

var stringInJSON = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// placed returns the insertions in order, at their places in the file's own bytes.
func (f *file) placed() []insertion {
	placed := slices.Clone(f.insertions)
	var texts [][]int
	for i, one := range placed {
		if !one.inString {
			continue
		}
		if texts == nil {
			texts = stringInJSON.FindAllIndex(f.source, -1)
		}
		within, _ := slices.BinarySearchFunc(texts, one.at, func(text []int, at int) int { return cmp.Compare(text[1]-1, at) })
		start, quoted := texts[within][0], jsonString(one.text)
		placed[i].at, placed[i].text = start+1+encodedLength(f.source[start+1:], one.at-start), quoted[1:len(quoted)-1]
	}
	slices.SortStableFunc(placed, func(a, b insertion) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.order, b.order)) })
	return placed
}

var escapeInJSON = regexp.MustCompile(`^\\(?:u[dD][89abAB]..\\u....|u....|.)`)

// encodedLength returns how many bytes of a JSON string give so many decoded ones.
func encodedLength(encoded []byte, decoded int) (length int) {
	for decoded > 0 {
		var text string
		if escape := escapeInJSON.Find(encoded[length:]); escape != nil && json.Unmarshal([]byte(`"`+string(escape)+`"`), &text) == nil {
			length, decoded = length+len(escape), decoded-len(text)
			continue
		}
		_, size := utf8.DecodeRune(encoded[length:])
		length, decoded = length+size, decoded-size
	}
	return length
}

// edited returns the file's new content, and the source's line for each of its own up to the added blocks.
func (f *file) edited() (content []byte, lines []int) {
	lines = []int{1}
	write := func(text []byte, advance int) {
		content = append(content, text...)
		for range bytes.Count(text, []byte("\n")) {
			lines = append(lines, lines[len(lines)-1]+advance)
		}
	}
	done := 0
	for _, one := range f.placed() {
		write(f.source[done:one.at], 1)
		write([]byte(one.text), 0)
		done = one.at
	}
	write(f.source[done:], 1)
	return append(content, f.added...), lines
}
