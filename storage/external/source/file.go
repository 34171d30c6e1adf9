package source

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"

	"troupe/sql/sqlerr"
)

// File is one that a location names, as it was when it was listed.
type File struct {
	// Name is for errors and the error log.
	Name string
	Size int64
	// Version differs if the file has changed.
	Version string
	// Open reads it from its start, and OpenAt in any order. Both fail if it is not that version.
	Open   func(context.Context) (io.ReadCloser, error)
	OpenAt func(context.Context) (RandomReader, error)
}

// RandomReader reads a file in any order.
type RandomReader interface {
	io.ReaderAt
	io.Closer
}

// List returns the files of a location, by name. It fails if there is none. A web server is
// only asked if the file is to be read in any order.
func (l Location) List(ctx context.Context, anyOrder bool) (files []File, err error) {
	switch l.Protocol {
	case Local:
		files, err = l.listLocal()
	case HTTP:
		files, err = l.listWeb(ctx, anyOrder)
	default:
		files, err = l.listS3(ctx)
	}
	if err == nil && len(files) == 0 {
		return nil, sqlerr.New(sqlerr.UndefinedFile, "no file matches \"%s\"", l.Name())
	}
	return files, Failure("list", l.Name(), err)
}

// Sink takes the bytes that one segment writes. Exactly one of Finish and Abandon is called.
type Sink interface {
	io.Writer
	Finish() error
	// Abandon leaves as little behind as it can.
	Abandon()
}

// Create starts a new file. The location is its folder or, in S3, the start of its key.
func (l Location) Create(ctx context.Context, name string) (Sink, error) {
	if l.Protocol == Local {
		return createLocal(path.Join(l.Path, name))
	}
	return l.createS3(ctx, name)
}

// Failure names the file in an error, unless that is nil or one of ours already.
func Failure(verb, name string, err error) error {
	if err == nil {
		return nil
	} else if own, is := errors.AsType[*sqlerr.Error](err); is {
		return own
	} else if cause, is := errors.AsType[*fs.PathError](err); is {
		err = cause.Err
	}
	code := sqlerr.IOError
	switch known := sqlerr.From(err).Code; {
	case errors.Is(err, fs.ErrNotExist):
		code = sqlerr.UndefinedFile
	case errors.Is(err, fs.ErrPermission):
		code = sqlerr.InsufficientPrivilege
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		err = errors.New("the data breaks off before its end")
	case known == sqlerr.DiskFull:
		code = known
	}
	return sqlerr.New(code, "could not %s \"%s\": %v", verb, name, err)
}

// Changed is the error for a file that has not stayed as it was.
func Changed(name string) error {
	return sqlerr.New(sqlerr.ObjectInUse, "\"%s\" has changed while it was being read", name).WithHint("Run the statement again once the files are complete.")
}

// named gives a reader's errors the name of its file.
type named struct {
	io.ReadCloser
	name string
}

func (r named) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if err == io.EOF { // An error that wraps it is no orderly end.
		return n, err
	}
	return n, Failure("read", r.name, err)
}
