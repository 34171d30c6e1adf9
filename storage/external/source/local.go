package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Match returns the regular files that a pattern names. A folder stands for the files in it. As in a shell, a wildcard
// passes by names that start with a dot, and so does a folder. Unlike fs.Glob, it fails on a folder that it cannot read.
func Match(root fs.FS, pattern string) (files []string, err error) {
	found := []string{"."}
	for part := range strings.SplitSeq(path.Clean(pattern), "/") {
		var next []string
		for _, dir := range found {
			more, err := matchIn(root, dir, part)
			if err != nil {
				return nil, err
			}
			next = append(next, more...)
		}
		found = next
	}
	for i, named := 0, len(found); i < len(found); i++ {
		switch info, err := fs.Stat(root, found[i]); {
		case err != nil:
			return nil, err
		case info.Mode().IsRegular():
			files = append(files, found[i])
		case !info.IsDir():
			return nil, fmt.Errorf("%s is not a regular file", path.Base(found[i]))
		case i < named:
			inside, err := matchIn(root, found[i], "*")
			if err != nil {
				return nil, err
			}
			found = append(found, inside...)
		}
	}
	slices.Sort(files)
	return files, nil
}

func matchIn(root fs.FS, dir, pattern string) (found []string, err error) {
	absent := func(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }
	if !strings.ContainsAny(pattern, `*?[\`) {
		if _, err := fs.Stat(root, path.Join(dir, pattern)); absent(err) {
			return nil, nil
		}
		return []string{path.Join(dir, pattern)}, nil
	}
	if info, err := fs.Stat(root, dir); err != nil || !info.IsDir() {
		return nil, err
	}
	entries, err := fs.ReadDir(root, dir)
	for _, entry := range entries {
		if matches, err := path.Match(pattern, entry.Name()); err != nil {
			return nil, err
		} else if matches && (entry.Name()[0] != '.' || pattern[0] == '.') {
			found = append(found, path.Join(dir, entry.Name()))
		}
	}
	return found, err
}

func versionOf(info fs.FileInfo) string { return fmt.Sprint(info.Size(), info.ModTime().UnixNano()) }

func (l Location) listLocal() (files []File, err error) {
	paths, err := Match(os.DirFS("/"), "."+path.Clean(l.Path))
	for _, relative := range paths {
		info, err := os.Stat("/" + relative)
		if err != nil {
			return nil, err
		}
		f := File{Name: "file://" + l.Host + "/" + strings.ToValidUTF8(relative, "?"), Size: info.Size(), Version: versionOf(info)}
		f.OpenAt = func(context.Context) (RandomReader, error) {
			file, err := os.Open("/" + relative)
			return &localFile{file, f}, Failure("open", f.Name, err)
		}
		f.Open = func(ctx context.Context) (io.ReadCloser, error) {
			file, err := f.OpenAt(ctx)
			return struct {
				io.Reader
				io.Closer
			}{io.NewSectionReader(file, 0, f.Size), file}, err
		}
		files = append(files, f)
	}
	return files, err
}

type localFile struct {
	*os.File
	listed File
}

func (f *localFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(p, offset)
	// A file that is still being written may end in half a row.
	if info, statErr := f.Stat(); statErr != nil || versionOf(info) != f.listed.Version {
		return 0, Changed(f.listed.Name)
	} else if errors.Is(err, io.EOF) {
		return n, io.EOF
	}
	return n, Failure("read", f.listed.Name, err)
}

// localSink writes under a hidden name, so that no reader sees half a file.
type localSink struct {
	file *os.File
	path string
}

func createLocal(name string) (Sink, error) {
	dir, base := filepath.Split(name)
	file, err := os.OpenFile(dir+"."+base, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	return &localSink{file, name}, Failure("create", name, err)
}

func (s *localSink) Write(p []byte) (int, error) {
	n, err := s.file.Write(p)
	return n, Failure("write", s.path, err)
}

func (s *localSink) Finish() error {
	err := cmp.Or(s.file.Sync(), s.file.Close())
	if err == nil {
		err = os.Rename(s.file.Name(), s.path)
	}
	if err != nil {
		s.Abandon()
	}
	return Failure("write", s.path, err)
}

func (s *localSink) Abandon() {
	_, _ = s.file.Close(), os.Remove(s.file.Name()) // What is left is hidden, and the statement has failed already.
}
