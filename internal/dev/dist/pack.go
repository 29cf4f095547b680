package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
)

func writeArchive(path string, content fs.FS, pack func(io.Writer, fs.FS) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(pack(file, content), file.Close())
}

func packTar(w io.Writer, content fs.FS) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(content), archive.Close(), compressed.Close())
}

func packZip(w io.Writer, content fs.FS) error {
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(content), archive.Close())
}
