package e2e

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"pgregory.net/rapid"
)

// layout is where a generated configuration lives.
type layout struct {
	module     string // empty for the root module itself; or sibling, linked or downloaded
	linkedRoot bool
	dataDir    string // empty, relative or absolute
}

func drawLayout(t *rapid.T) layout {
	return layout{
		module:     rapid.SampledFrom([]string{"sibling", "linked", "downloaded", ""}).Draw(t, "module"),
		linkedRoot: rapid.Bool().Draw(t, "linked root"),
		dataDir:    rapid.SampledFrom([]string{"", "relative", "absolute"}).Draw(t, "data folder"),
	}
}

// project returns an initialised project in envs/prod, and the file that the engine reads the configuration from.
func (l layout) project(t reporter, top, config string) (p *project, file string) {
	p = projectIn(t, filepath.Join(top, "envs"), "")
	source, file := "../../modules/app", filepath.Join(top, "modules", "app", "main.tf")
	p.check(os.MkdirAll(filepath.Dir(file), 0o755))
	p.check(os.WriteFile(file, []byte(config), 0o644))
	data := map[string]string{"": ".terraform", "relative": "../data", "absolute": filepath.Join(top, "data")}[l.dataDir]
	if l.dataDir != "" {
		p.env = append(p.env, "TF_DATA_DIR="+data)
	}
	switch l.module {
	case "":
		p.write("main.tf", config)
		file = p.path("main.tf")
	case "linked":
		p.check(os.Symlink(filepath.Dir(file), p.path("app")))
		source = "./app"
	case "downloaded":
		p.check(zipped(filepath.Join(top, "app.zip"), filepath.Dir(file)))
		source, file = filepath.Join(top, "app.zip"), filepath.Join(data, "modules", "app", "main.tf")
		if !filepath.IsAbs(file) {
			file = p.path(file)
		}
	}
	if l.module != "" {
		p.write("main.tf", fmt.Sprintf(`module "app" { source = %q }`, source))
	}
	if l.linkedRoot {
		p.check(os.Symlink(p.dir, filepath.Join(top, "link")))
		p.dir = filepath.Join(top, "link")
		p.env = append(p.env, "PWD="+p.dir)
	}
	p.run(0, "engine", "init")
	return p, file
}

func zipped(name, dir string) error {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	if err := errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close()); err != nil {
		return err
	}
	return os.WriteFile(name, content.Bytes(), 0o644)
}
