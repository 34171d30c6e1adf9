package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"

	"troupe/sql/sqlerr"
)

// S3Options has the values of IsS3Option, by name.
type S3Options map[string]string

// IsS3Option reports whether a name is that of an option for S3, and whether its value is a secret.
func IsS3Option(name string) (is, secret bool) {
	secret, is = map[string]bool{"config": false, "section": false, "region": false, "encryption": false, "accessid": true, "secret": true, "token": true}[name]
	return is, secret
}

var optionStart = regexp.MustCompile(`\s+\w+=`)

// cutOptions splits what follows s3:// into a place and the options after it.
func cutOptions(text string) (place string, options []string) {
	if at := optionStart.FindStringIndex(text); at != nil {
		return text[:at[0]], strings.Fields(text[at[0]:])
	}
	return text, nil
}

func (l *Location) setS3Options(options []string) error {
	all := S3Options{}
	maps.Copy(all, l.s3)
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		is, secret := IsS3Option(name)
		if all[name] = value; !is {
			return invalidLocation("s3:// takes the options config, section, region, encryption, accessid, secret and token")
		} else if secret {
			value = Hidden
		}
		l.Shown += " " + name + "=" + value
	}
	if l.s3 = all; all["config"] != "" && !path.IsAbs(all["config"]) {
		return invalidLocation("config must be an absolute path")
	}
	return nil
}

// connect takes credentials from the options and their file, and from nowhere else. With none, requests are anonymous.
func (l Location) connect() (_ *minio.Core, bucket, prefix string, err error) {
	section := ini.Empty().Section("")
	if name := l.s3["config"]; name != "" {
		file, err := ini.LoadSources(ini.LoadOptions{SpaceBeforeInlineComment: true}, name)
		if err == nil {
			section, err = file.GetSection(cmp.Or(l.s3["section"], "default"))
		}
		if err != nil { // The library's error would quote the file.
			return nil, "", "", sqlerr.New(sqlerr.InvalidParameterValue, "could not read section [%s] of S3 configuration file \"%s\"", cmp.Or(l.s3["section"], "default"), name)
		}
	}
	value := func(name string) string { return cmp.Or(l.s3[name], section.Key(name).Value()) }
	if value("accessid") == Hidden || value("secret") == Hidden {
		return nil, "", "", errSecretLeftOut
	} else if value("proxy")+value("server_side_encryption") != "" { // Greenplum's other keys only tune its client.
		return nil, "", "", sqlerr.Unsupported("proxy or server_side_encryption in an S3 configuration file")
	}
	client, err := minio.NewCore(l.Host, &minio.Options{
		Creds: credentials.NewStaticV4(value("accessid"), value("secret"), value("token")), Region: value("region"),
		Secure: !strings.EqualFold(value("encryption"), "false"), Transport: transport, MaxRetries: 3,
	})
	bucket, prefix, _ = strings.Cut(l.Path[1:], "/")
	return client, bucket, prefix, s3Failure(l.Name(), err)
}

func s3Failure(name string, err error) error {
	if answer, is := errors.AsType[minio.ErrorResponse](err); is && answer.Code == minio.PreconditionFailed {
		return Changed(name)
	} else if is && answer.StatusCode != 0 { // Its message may repeat the key.
		return Refusal(answer.StatusCode, name, answer.Code)
	} else if cause, is := errors.AsType[*url.Error](err); is {
		return sqlerr.New(sqlerr.ConnectionFailure, "could not reach \"%s\": %v", name, cause.Err).WithHint("For a server without TLS, set encryption=false.")
	}
	return Failure("use", name, err)
}

// listS3 takes the path as a prefix of keys, as Greenplum does, unless it has wildcards.
func (l Location) listS3(ctx context.Context) (files []File, err error) {
	client, bucket, pattern, err := l.connect()
	if err != nil {
		return nil, err
	}
	prefix := pattern[:strings.IndexAny(pattern+"*", "*?[")]
	for object := range client.ListObjectsIter(ctx, bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		matches, err := path.Match(pattern, object.Key)
		if err = cmp.Or(object.Err, err); err != nil {
			return nil, s3Failure(l.Name(), err)
		} else if !matches && prefix != pattern || strings.HasSuffix(object.Key, "/") {
			continue
		}
		f := File{Name: "s3://" + l.Host + "/" + bucket + "/" + object.Key, Size: object.Size, Version: object.ETag}
		get := func(ctx context.Context, options minio.GetObjectOptions) (io.ReadCloser, error) {
			if err := options.SetMatchETag(f.Version); err != nil {
				return nil, s3Failure(f.Name, err)
			}
			body, _, _, err := client.GetObject(ctx, bucket, object.Key, options)
			return named{body, f.Name}, s3Failure(f.Name, err)
		}
		f.Open = func(ctx context.Context) (io.ReadCloser, error) { return get(ctx, minio.GetObjectOptions{}) }
		f.OpenAt = func(ctx context.Context) (RandomReader, error) {
			return rangeReader{f, func(from, to int64) (io.ReadCloser, error) {
				var options minio.GetObjectOptions
				if err := options.SetRange(from, to); err != nil {
					return nil, s3Failure(f.Name, err)
				}
				return get(ctx, options)
			}}, nil
		}
		files = append(files, f)
	}
	// A listing that is cancelled just ends.
	return files, context.Cause(ctx)
}

// partBytes is what an upload buffers. S3 takes 10,000 parts, so a file may have 156 GiB.
const partBytes = 16 << 20

// s3Sink feeds an upload, which makes its object only if it is finished.
type s3Sink struct {
	*io.PipeWriter
	ended chan error
}

func (l Location) createS3(ctx context.Context, ending string) (Sink, error) {
	client, bucket, prefix, err := l.connect()
	if err != nil {
		return nil, err
	}
	data, feed := io.Pipe()
	s := s3Sink{feed, make(chan error, 1)}
	go func() {
		_, err := client.Client.PutObject(ctx, bucket, prefix+ending, data, -1, minio.PutObjectOptions{PartSize: partBytes})
		err = s3Failure(l.Name()+ending, err)
		data.CloseWithError(err)
		s.ended <- err
	}()
	return s, nil
}

func (s s3Sink) Finish() error { return cmp.Or(s.Close(), <-s.ended) }

func (s s3Sink) Abandon() {
	s.CloseWithError(context.Canceled)
	<-s.ended
}
