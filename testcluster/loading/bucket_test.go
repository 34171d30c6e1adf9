package loading

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"troupe/testcluster/cluster"
)

// startS3 runs SeaweedFS on loopback, with the bucket "lake", and returns its address.
func (s *site) startS3(weed string) (address string) {
	s.write("s3.json", `{"identities": [{"name": "test", "credentials": [{"accessKey": "key", "secretKey": "sesame"}], "actions": ["Admin", "Read", "List", "Write"]}]}`)
	args := []string{
		"-logtostderr", "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0", "-dir=" + s.t.TempDir(), "-s3.config=" + s.dir + "/s3.json",
		"-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.max=20", "-volume.minFreeSpace=0", "-filer.localSocket=" + s.dir + "/f", "-s3.localSocket=" + s.dir + "/s",
	}
	var held []net.Listener
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc", "s3.port"} {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		s.must(err)
		held, address, args = append(held, free), free.Addr().String(), append(args, fmt.Sprintf("-%s=%d", flag, free.Addr().(*net.TCPAddr).Port))
	}
	for _, free := range held {
		s.must(free.Close())
	}
	server := exec.CommandContext(s.t.Context(), weed, args...)
	server.Dir, server.Env = s.dir, []string{"HOME=" + s.dir, "WEED_MASTER_VOLUME_GROWTH_COPY_1=1"}
	s.must(server.Start())
	s.t.Cleanup(func() { _ = server.Wait() }) // The end of the test has killed it.
	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4("key", "sesame", ""), Transport: &http.Transport{}, MaxRetries: 1})
	s.must(err)
	cluster.Await(s.t, "the S3 server", func() bool {
		_ = client.MakeBucket(s.t.Context(), "lake", minio.MakeBucketOptions{}) // The upload shows whether it is there.
		_, err := client.PutObject(s.t.Context(), "lake", "ready", strings.NewReader("1"), 1, minio.PutObjectOptions{})
		return err == nil
	})
	return address
}

func TestS3(t *testing.T) {
	weed := os.Getenv("TROUPE_TEST_WEED")
	if weed == "" {
		t.Skip("TROUPE_TEST_WEED does not name the program of SeaweedFS")
	}
	s := newSite(t)
	lake := "s3://" + s.startS3(weed) + "/lake"
	t.Parallel() // A new server holds uploads back for 15 seconds, in which the other tests run.
	s.write("s3.conf", "[default]\naccessid = \"key\"\nsecret = \"sesame\"\nencryption = false\nthreadnum = 4\n")
	s.run(everyType)
	s.readsBack("LOCATION ('"+lake+"/csv/part- config=$dir/s3.conf') FORMAT 'CSV' OPTIONS (compression 'gzip')", "LOCATION ('"+lake+"/csv/ config=$dir/s3.conf') FORMAT 'CSV'")
	s.readsBack("LOCATION ('"+lake+"/parquet/ config=$dir/s3.conf') FORMAT 'PARQUET'",
		"LOCATION ('"+lake+"/par*/*.parquet') FORMAT 'PARQUET' OPTIONS (accessid 'key', secret 'sesame', encryption 'false')")
	s.fails("INSERT INTO w (n) SELECT 1 / (n % 20000) FROM generate_series(1, 20000) n", "22012")
	s.expect("SELECT count(*) FROM r", "3000")
	s.must(os.Setenv("AWS_ACCESS_KEY_ID", "key")) // They must go unused.
	s.must(os.Setenv("AWS_SECRET_ACCESS_KEY", "sesame"))
	for location, code := range map[string]string{"/csv/ encryption=false": "42501", "/csv/ config=$dir/s3.conf secret=wrong": "42501", "/none config=$dir/s3.conf": "58P01", "/csv/ config=$dir/s3.json": "22023"} {
		s.define("LOCATION ('" + lake + location + "') FORMAT 'CSV'")
		if shown := s.fails("TABLE e", code); strings.Contains(shown, "sesame") {
			t.Error(shown)
		}
	}
}
