package web_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"gittasks/internal/testrepo"
)

const nginxConfig = `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http {
	access_log off;
	client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
	server {
		listen %s ssl; ssl_certificate site.pem; ssl_certificate_key site.pem;
		location / { proxy_pass %s; %s }
	}
}`

// sitePEM is the certificate and the key of Go's test servers.
func sitePEM(t *testing.T) []byte {
	site := httptest.NewTLSServer(http.NotFoundHandler())
	defer site.Close()
	pair := site.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	return append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
}

// behindNginx starts a TLS proxy on loopback until the test ends, and gives its address.
func behindNginx(t *testing.T, nginx string, server *testrepo.Server, directives string) string {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address, dir := free.Addr().String(), t.TempDir()
	_ = free.Close()
	for name, data := range map[string][]byte{"site.pem": sitePEM(t), "nginx.conf": fmt.Appendf(nil, nginxConfig, address, server.URL, directives)} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var said testrepo.Trace
	proxy := exec.Command(nginx, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	proxy.Stderr = &said
	if err := proxy.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = proxy.Process.Kill()
		_ = proxy.Wait()
	})
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		if connection, err := net.Dial("tcp", address); err == nil {
			_ = connection.Close()
			return "https://" + strings.Replace(address, "127.0.0.1", "localhost", 1)
		}
	}
	t.Fatalf("nginx did not start: %s", said.String())
	return ""
}

func TestSigningInBehindATLSProxy(t *testing.T) {
	testrepo.Long(t)
	t.Parallel()
	nginx, err := exec.LookPath("nginx")
	if err != nil {
		if nginx, err = exec.LookPath("/usr/sbin/nginx"); err != nil {
			testrepo.Missing(t, "nginx")
		}
	}
	browser := startBrowser(t)
	for name, directives := range map[string]string{
		"nginx's defaults":  "",
		"forwarded headers": "proxy_set_header Host $http_host; proxy_set_header X-Forwarded-Proto $scheme;",
	} {
		t.Run(name, func(t *testing.T) {
			repo := newRepo(t)
			server := repo.Serve("--allow-host", "localhost")
			b := newTab(t, browser, &testrepo.Server{URL: behindNginx(t, nginx, server, directives)})
			if _, err := chromedp.Call(b.ctx, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true}); err != nil {
				t.Fatal(err)
			}
			cookies := func() []*network.Cookie {
				got, err := chromedp.Call(b.ctx, network.GetCookies, network.GetCookiesParams{})
				if err != nil {
					t.Fatal(err)
				}
				return got.Cookies
			}
			b.open(strings.TrimPrefix(server.Login, server.URL))
			b.fill("[name=name]", "lead"+kb.Enter)
			b.sees("#you", "lead")
			got := cookies()
			if len(got) != 1 {
				t.Fatalf("the browser has %d cookies", len(got))
			}
			days := time.Until(time.Unix(int64(got[0].Expires), 0)).Round(24*time.Hour).Hours() / 24
			if !got[0].Secure || !got[0].HTTPOnly || got[0].SameSite != "Lax" || days != 30 {
				t.Errorf("the cookie is %+v", got[0])
			}

			b.open("/tasks")
			repo.Add("Arrives through the proxy")
			b.sees(".row-title", "Arrives through the proxy")
			b.click("[action='/logout'] button")
			b.sees("h1", "Sign in")
			if len(cookies()) != 0 {
				t.Error("the cookie outlived signing out")
			}
		})
	}
}
