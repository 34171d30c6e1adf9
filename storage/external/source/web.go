package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"troupe/sql/sqlerr"
)

// transport leaves bodies as they are sent, since Decompress sees to them.
var transport = func() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.DisableCompression = true
	return t
}()

var webClient = &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
	const maxRedirects = 10
	if next.Header.Del("Referer"); len(earlier) >= maxRedirects { // The referer may be a signed URL.
		return errors.New("too many redirects")
	}
	return nil
}}

// Ask sends a request about what errors call name, and returns any answer.
func Ask(request *http.Request, name string) (*http.Response, error) {
	response, err := webClient.Do(request)
	if cause, is := errors.AsType[*url.Error](err); is { // Its own text has the whole URL.
		return nil, sqlerr.New(sqlerr.ConnectionFailure, "could not reach \"%s\": %v", name, cause.Err)
	}
	return response, err
}

// Refusal is the error for an answer with an unexpected status.
func Refusal(status int, name, why string) error {
	code := cmp.Or(map[int]sqlerr.Code{
		http.StatusNotFound: sqlerr.UndefinedFile, http.StatusUnauthorized: sqlerr.InsufficientPrivilege, http.StatusForbidden: sqlerr.InsufficientPrivilege,
	}[status], sqlerr.ConnectionFailure)
	return sqlerr.New(code, "the server of \"%s\" answered %d: %s", name, status, cmp.Or(why, http.StatusText(status)))
}

func (l Location) get(ctx context.Context, byteRange string) (*http.Response, error) {
	if l.url == nil {
		return nil, errSecretLeftOut
	}
	request := (&http.Request{Method: http.MethodGet, URL: l.url, Header: http.Header{}}).WithContext(ctx)
	want := http.StatusOK
	if byteRange != "" {
		request.Header.Set("Range", "bytes="+byteRange)
		want = http.StatusPartialContent
	}
	response, err := Ask(request, l.Shown)
	if err != nil || response.StatusCode == want {
		return response, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return nil, sqlerr.Unsupported("Parquet from a web server that takes no range requests")
	}
	return nil, Refusal(response.StatusCode, l.Shown, "")
}

// webVersion describes the whole file of which an answer has a range.
func webVersion(response *http.Response) (size, version string) {
	_, size, _ = strings.Cut(response.Header.Get("Content-Range"), "/")
	return size, size + response.Header.Get("ETag") + response.Header.Get("Last-Modified")
}

func (l Location) listWeb(ctx context.Context, anyOrder bool) ([]File, error) {
	f := File{Name: l.Shown, Open: func(ctx context.Context) (io.ReadCloser, error) {
		response, err := l.get(ctx, "")
		if err != nil {
			return nil, err
		}
		return named{response.Body, l.Shown}, nil
	}}
	if !anyOrder {
		return []File{f}, nil
	}
	// A signed URL may allow no method but GET.
	response, err := l.get(ctx, "0-0")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var size string
	size, f.Version = webVersion(response)
	f.Size, err = strconv.ParseInt(size, 10, 64)
	f.OpenAt = func(ctx context.Context) (RandomReader, error) {
		return rangeReader{f, func(from, to int64) (io.ReadCloser, error) {
			response, err := l.get(ctx, fmt.Sprintf("%d-%d", from, to))
			if err != nil {
				return nil, err
			} else if _, version := webVersion(response); version != f.Version {
				defer response.Body.Close()
				return nil, Changed(f.Name)
			}
			return response.Body, nil
		}}, nil
	}
	return []File{f}, err
}

// rangeReader makes a request for each read. The range includes both ends.
type rangeReader struct {
	file File
	get  func(from, to int64) (io.ReadCloser, error)
}

func (rangeReader) Close() error { return nil }

func (r rangeReader) ReadAt(p []byte, offset int64) (n int, err error) {
	if n = int(max(min(int64(len(p)), r.file.Size-offset), 0)); n > 0 {
		body, err := r.get(offset, offset+int64(n)-1)
		if err != nil {
			return 0, err
		}
		defer body.Close()
		if _, err := io.ReadFull(body, p[:n]); err != nil {
			return 0, Failure("read", r.file.Name, err)
		}
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}
