package gpfdist

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"troupe/sql/sqlerr"
	"troupe/storage/external"
	"troupe/storage/external/source"
)

const defaultPort = "8080"

// Client is one segment's part in a scan or a write.
type Client struct {
	Location source.Location
	// Token and Number, which is the location's, are the same on all Segments that take part.
	Token                     string
	Number, Segment, Segments int
}

func (c Client) ask(ctx context.Context, method string, body []byte, headers map[string]string) (*http.Response, error) {
	address := url.URL{Scheme: "http", Host: c.Location.Host, Path: c.Location.Path}
	if address.Port() == "" {
		address.Host = net.JoinHostPort(address.Hostname(), defaultPort)
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, source.Failure("reach", c.Location.Shown, err)
	}
	// On a connection that has been used, the library may repeat a GET, and the rows dealt to the first would be lost.
	request.Close = true
	for i, value := range []string{c.Token, "0", strconv.Itoa(c.Number)} {
		request.Header.Set(scanHeaders[i], value)
	}
	headers[SegmentHeader], headers[SegmentCountHeader] = strconv.Itoa(max(c.Segment, 0)), strconv.Itoa(c.Segments)
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	response, err := source.Ask(request, c.Location.Shown)
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	why, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10)) // The status says enough.
	return nil, source.Refusal(response.StatusCode, c.Location.Shown, printable(why))
}

func printable(text []byte) string {
	return strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(string(text), "?"), "\x00", "?"))
}

// Reader takes the chunks that the server deals to a segment.
type Reader struct {
	// Session is the server's name for the scan. Without one it is not Troupe's, and has removed the header lines.
	Session string

	location source.Location
	body     io.ReadCloser
	frames   *bufio.Reader
	data     bytes.Buffer
	file     string
}

// Read joins the scan.
func (c Client) Read(ctx context.Context, f Format) (*Reader, error) {
	response, err := c.ask(ctx, http.MethodGet, nil, map[string]string{ProtocolHeader: "1", FormatHeader: f.String(), SessionHeader: "1"})
	if err != nil {
		return nil, err
	}
	return &Reader{Session: response.Header.Get(SessionHeader), location: c.Location, body: response.Body, frames: bufio.NewReader(response.Body), file: c.Location.Shown}, nil
}

// Close leaves the scan.
func (r *Reader) Close() error { return r.body.Close() }

// Next returns some whole rows, which last until the next call, or io.EOF.
func (r *Reader) Next() (in external.Input, err error) {
	for in.Continues = true; ; {
		kind, err := r.readFrame()
		switch data := r.data.Bytes(); {
		case err != nil:
			return in, sqlerr.New(sqlerr.ConnectionFailure, "the gpfdist server broke off in \"%s\": %v", r.file, err)
		case kind == ErrorFrame:
			return in, sqlerr.New(sqlerr.ConnectionFailure, "gpfdist error in \"%s\": %s", r.location.Shown, printable(data))
		case kind == FileFrame:
			r.file = "gpfdist://" + r.location.Host + "/" + strings.TrimPrefix(printable(data), "/")
		case kind == OffsetFrame && len(data) == 8:
			in.Continues = binary.BigEndian.Uint64(data) > 0
		case kind == LineFrame && len(data) == 8:
			in.Lines = max(int64(binary.BigEndian.Uint64(data))-1, 0)
		case kind != DataFrame:
			return in, sqlerr.New(sqlerr.ProtocolViolation, "the server of \"%s\" does not speak gpfdist's protocol", r.location.Shown)
		case len(data) == 0:
			return in, io.EOF
		default:
			// A stray carriage return in the chunk's first line must not pass for the ending.
			if in.Continues && bytes.HasSuffix(data, []byte("\r\n")) {
				in.Ending = "\r\n"
			} else if in.Continues && bytes.HasSuffix(data, []byte("\n")) {
				in.Ending = "\n"
			}
			in.Data, in.File = bytes.NewReader(data), r.file
			return in, nil
		}
	}
}

// readFrame reads no data of a frame that cannot be one, and gives it the kind 0.
func (r *Reader) readFrame() (kind byte, err error) {
	var head [5]byte
	r.data.Reset()
	if _, err := io.ReadFull(r.frames, head[:]); err != nil {
		return 0, err
	}
	length := int64(binary.BigEndian.Uint32(head[1:]))
	if length > MaxChunkBytes {
		return 0, nil
	}
	_, err = io.CopyN(&r.data, r.frames, length)
	return head[0], err
}

// writer posts chunks. Each write to it must be whole rows, since those of other segments come in between.
type writer struct {
	post     func(body []byte, headers map[string]string) error
	sequence int
}

// Write opens the location's file for appending.
func (c Client) Write(ctx context.Context) (source.Sink, error) {
	w := &writer{post: func(body []byte, headers map[string]string) error {
		headers[ProtocolHeader] = "0"
		response, err := c.ask(ctx, http.MethodPost, body, headers)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}}
	_, err := w.Write(nil)
	return w, err
}

func (w *writer) Write(rows []byte) (int, error) {
	w.sequence++
	return len(rows), w.post(rows, map[string]string{SequenceHeader: strconv.Itoa(w.sequence)})
}

func (w *writer) Finish() error {
	return w.post(nil, map[string]string{SequenceHeader: strconv.Itoa(w.sequence + 1), DoneHeader: "1"})
}

// Abandon does nothing: the protocol cannot take rows back.
func (*writer) Abandon() {}
