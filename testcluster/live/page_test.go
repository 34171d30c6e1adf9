package live

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"troupe/slices/progress"
	"troupe/testcluster/cluster"
)

func startWithPage(t *testing.T) (p *cluster.Process, url string) {
	p = cluster.StartProcess(t)
	if url = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(p.Greeting); url == "" {
		t.Fatalf("start-up does not say where the page is:\n%s", p.Greeting)
	}
	return p, url
}

func TestThePageShowsALivePlan(t *testing.T) {
	t.Parallel()
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on the PATH")
	}
	p, url := startWithPage(t)
	watcher := p.Connect(t)
	cluster.Run(t, watcher, skewedTables+"; create user bob password 'bob'")
	join := start(t, p.Connect(t), "/* "+hostile+" */ "+skewedJoin)
	awaitCause(t, watcher, join.pid, progress.Skew)

	// The defaults keep it off the network, and leave its sandbox on unless it runs as root.
	ctx, cancel := context.WithTimeout(context.Background(), 2*cluster.Patience)
	defer cancel()
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browser), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.WSURLReadTimeout(cluster.Patience), chromedp.WindowSize(1440, 900))...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()
	evaluate := func(script string) (text string, err error) {
		return chromedp.Run(ctx, chromedp.Evaluate[string]("String("+script+")"))
	}
	await := func(script string, wants ...string) {
		t.Helper()
		for _, want := range wants {
			cluster.Await(t, script+" to have "+want, func() bool {
				text, _ := evaluate(script) // The page may be loading.
				return strings.Contains(text, want)
			})
		}
	}
	do := func(actions ...chromedp.Action[chromedp.Void]) {
		t.Helper()
		if err := chromedp.Do(ctx, actions...); err != nil {
			t.Fatal(err)
		}
	}
	logIn := func(user, password string) {
		t.Helper()
		await("document.body.innerText", "Log in to the database")
		do(chromedp.SetValue(chromedp.CSS("[name=user]"), user), chromedp.SetValue(chromedp.CSS("[name=password]"), password), chromedp.Click(chromedp.CSS("#login button")))
	}
	do(chromedp.Navigate(url))
	logIn("gpadmin", "guess")
	await("document.body.innerText", "password authentication failed")
	logIn("gpadmin", cluster.Password)
	await("document.body.innerText", "4 of 4 segments up", "admin_group", "is skewed", "Hash Join", "<img src=x onerror", "\ufffd]0;owned")
	await("[document.title, document.images.length, document.querySelectorAll('.card.blamed .segments span').length, document.querySelectorAll('#node tr').length]", "Troupe,0,4,5")
	// New advice moves the graph, so a click may miss.
	cluster.Await(t, "a click to show the top node", func() bool {
		do(chromedp.Click(chromedp.CSS(".card")))
		text, _ := evaluate("document.querySelector('#node').innerText")
		return strings.Contains(text, "coord.")
	})
	await("window.confirm = () => true", "true")
	do(chromedp.Click(chromedp.CSS("#cancel")))
	join.expect(t, "57014")
	await("document.querySelector('#summary').innerText", "cancelled")

	await("window.old = true", "true")
	do(chromedp.Click(chromedp.CSS("#logout")))
	await("window.old", "undefined")
	logIn("bob", "bob")
	await("document.body.innerText", "4 of 4 segments up", "default_group")
	if text, err := evaluate("document.body.textContent"); err != nil || strings.Contains(text, "orders") {
		t.Errorf("bob sees another's query: %s, %v", text, err)
	}
}

func TestThePageIsBehindALogin(t *testing.T) {
	t.Parallel()
	p, url := startWithPage(t)
	expect := func(line, body string, headers map[string]string, status int, wants ...string) {
		t.Helper()
		method, path, _ := strings.Cut(line, " ")
		request, err := http.NewRequestWithContext(t.Context(), method, url+path, strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		for name, value := range headers {
			request.Header.Set(name, value)
		}
		request.Host = headers["Host"]
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		text, err := io.ReadAll(response.Body)
		if err = errors.Join(err, response.Body.Close()); err != nil || response.StatusCode != status {
			t.Errorf("%s: %s, %v\n%s", line, response.Status, err, text)
		}
		expectText(t, string(text), wants...)
	}
	cluster.ExpectError(t, p.Connect(t), "select 1 / 0", "22012")
	login := `{"user": "gpadmin", "password": "` + cluster.Password + `"}`
	expect("GET /health", "", nil, http.StatusOK, `"status":"ok"`)
	expect("GET /metrics", "", nil, http.StatusOK, `troupe_segment_up{segment="3"} 1`, "troupe_statements_failed_total 1", `troupe_group_queued{group="admin_group"`, "go_goroutines")
	expect("GET /api/overview", "", nil, http.StatusUnauthorized)
	expect("POST /api/queries/1/cancel", "", map[string]string{"Authorization": "Bearer guess"}, http.StatusUnauthorized)
	expect("POST /api/login", `{"user": "gpadmin"}`, nil, http.StatusUnauthorized)
	expect("POST /api/login", "nonsense", nil, http.StatusBadRequest)
	expect("POST /api/login", login, map[string]string{"Sec-Fetch-Site": "cross-site"}, http.StatusForbidden)
	expect("GET /", "", map[string]string{"Host": "elsewhere.example"}, http.StatusMisdirectedRequest)
	expect("POST /api/login", login, nil, http.StatusOK, "token")
	if err := os.WriteFile(filepath.Join(p.Dir, "pg_hba.conf"), []byte("host all all all reject\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	expect("POST /api/login", login, nil, http.StatusUnauthorized, "pg_hba.conf")
}
