//! The shared cache and remote execution give the bytes of a local build, whatever happens to the server.

use std::net::TcpListener;

use crate::project::{KERNEL, Project, assert_has, assert_lacks, example};
use crate::servers::Server;

const WARNING: &str = "spirefly: warning: cannot use grpc";

/// Builds with an empty local cache, checks the object against a plain build's, and gives the explanations.
#[track_caller]
fn build(project: &Project, settings: &str, flags: &str) -> String {
    project.ok("$SF cache clear");
    rebuild(project, settings, flags)
}

#[track_caller]
fn rebuild(project: &Project, settings: &str, flags: &str) -> String {
    let build = format!("$SF $BARE -O2 -c --offload-arch=gfx90a {flags}");
    project.ok(&format!(
        "{settings} {build} --explain -o remote.o; SPIREFLY_CACHE=off {build} -o local.o 2> /dev/null; cmp remote.o local.o"
    ))
}

#[test]
fn the_shared_cache_serves_other_checkouts_and_survives_damage() {
    // The table makes the objects too large for a batch.
    let source = format!("#include <value.h>\n{KERNEL}__device__ int table[1 << 20] = {{VALUE}};\n");
    let project =
        Project::new(&[("one/a.hip", &source), ("one/last/value.h", "#define VALUE 1\n"), ("one/.git/x", "")]);
    project.ok("cp bare.h one; cp -r one two");
    let server = Server::buildgrid(&project, "insecure-mode: true");
    let settings = format!("SPIREFLY_REMOTE=grpc://127.0.0.1:{} SPIREFLY_REMOTE_INSTANCE=team", server.port);
    let flags = "a.hip -Ifirst -Ilast -MD";
    let reader = || build(&project, &format!("cd two; {settings}"), flags);
    let writer = || build(&project, &format!("cd one; SPIREFLY_REMOTE_WRITE=on {settings}"), flags);

    assert_lacks(&(reader() + &writer()), &["hit", WARNING]);
    assert_eq!(reader().matches("hit in the shared cache").count(), 3);
    assert_has(&project.text("two/remote.d"), &["last/value.h"]);
    assert_lacks(&rebuild(&project, &format!("cd two; {settings}"), flags), &["ran", "shared"]);
    project.write("two/first/value.h", "#define VALUE 2\n");
    assert_lacks(&reader(), &["a.hip: hit"]);
    project.ok("rm -r two/first");

    project.ok("find blobs -type f -size +1M -delete");
    let evicted = reader();
    assert_has(&evicted, &["gfx90a compile of a.hip: ran"]);
    assert_lacks(&evicted, &[WARNING]);

    writer();
    project.ok("for f in $(find blobs -type f -size +1M); do printf XX | dd of=$f conv=notrunc status=none; done");
    assert_has(&reader(), &[WARNING, "a blob does not match its digest"]);
}

/// Signed with `SECRET`, for the test's own server.
const TOKEN: &str = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJzdWIiOiJ0ZXN0cyIsImF1ZCI6IkJ1aWxkR3JpZCIsImV4cCI6NDEwMjQ0NDgwMH0.6LLsgTQ4XG6NDz3sE22HxcmaYzbrNeiSH3FaLYCCmGk";
const SECRET: &str = "only for the test server on loopback";

#[test]
fn tls_certificates_and_headers_open_a_guarded_server() {
    let project = Project::new(&[("a.hip", KERNEL), ("secret", SECRET)]);
    project.ok("for name in server client; do
                  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout $name.key -out $name.crt \
                    -subj /CN=$name -addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE
                done 2> /dev/null; cat client.crt client.key > client.pem");
    let security = "insecure-mode: false
    credentials: {tls-server-key: server.key, tls-server-cert: server.crt, tls-client-certs: client.crt}
authorization: {method: jwt, secret: secret, algorithm: hs256, audience: BuildGrid}";
    let server = Server::buildgrid(&project, security);
    let settings = format!(
        "SPIREFLY_REMOTE=grpcs://localhost:{} SPIREFLY_REMOTE_INSTANCE=team SPIREFLY_REMOTE_WRITE=on \
         SPIREFLY_REMOTE_CA=server.crt SPIREFLY_REMOTE_IDENTITY=client.pem SPIREFLY_REMOTE_HEADERS='authorization=Bearer {TOKEN}'",
        server.port
    );
    let printed = build(&project, &settings, "a.hip") + &build(&project, &settings, "a.hip --trace trace.json");
    assert_has(&printed, &["gfx90a link: hit in the shared cache"]);
    assert_lacks(&printed, &[TOKEN, WARNING]);
    assert_eq!(project.run(&format!("grep -rl {TOKEN} cache blobs trace.json")).status, Some(1));

    for (change, message) in [
        ("SPIREFLY_REMOTE_CA=client.crt", "TLS failed: invalid peer certificate"),
        ("SPIREFLY_REMOTE_IDENTITY=", "the connection failed"),
        ("SPIREFLY_REMOTE_HEADERS=", "UNAUTHENTICATED"),
        ("SPIREFLY_REMOTE_EXECUTE=on", "it does not execute actions"),
    ] {
        assert_has(&build(&project, &format!("{settings} {change}"), "a.hip"), &[WARNING, message]);
    }
}

#[test]
fn a_silent_server_is_waited_for_once() {
    let project = Project::new(&[("a.hip", KERNEL)]);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let settings = format!("SPIREFLY_REMOTE=grpc://{} SPIREFLY_REMOTE_TIMEOUT=0.2", listener.local_addr().unwrap());
    let printed = build(&project, &settings, "a.hip") + &rebuild(&project, &settings, "a.hip -DAGAIN");
    assert_eq!(printed.matches("there was no answer within 0.2 s").count(), 1, "{printed}");
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.incoming().map_while(Result::ok).count(), 1);
    assert_has(&project.run(&format!("{settings} $SF doctor")).stdout, &["there was no answer"]);
    assert_has(&project.error("SPIREFLY_REMOTE=localhost $SF -c a.hip"), &["must be grpc[s]://HOST:PORT"]);
}

#[test]
fn workers_make_the_same_bytes_and_their_failures_cost_only_time() {
    let source = format!(
        "#include <stddef.h>\n#include \"../a b/once.h\"\n#include \"link.h\"\n#warning careful\n{KERNEL}\
         __device__ char names[] = __FILE__ NAME;\n__device__ int edited = EDIT;\nint main() {{}}\n"
    );
    let project =
        Project::new(&[("src/a.hip", &source), ("a b/once.h", "#pragma once\nint once;\n#define NAME __FILE__\n")]);
    project.ok("cp bare.h src; ln -s '../a b/once.h' src/link.h");
    let server = Server::buildbox(&project);
    let settings =
        format!("cd src; export SPIREFLY_REMOTE=grpc://127.0.0.1:{} SPIREFLY_REMOTE_EXECUTE=on;", server.port);
    let uploads = |printed: &str| -> Vec<u64> {
        let sizes = printed.split("a worker ran it, after an upload of ").skip(1);
        sizes.map(|rest| rest.split(' ').next().unwrap().parse().unwrap()).collect()
    };

    let first = rebuild(&project, &settings, "a.hip -DEDIT=1 -g");
    assert_has(&first, &["a.hip:4:2: warning: careful"]);
    assert!(
        uploads(&first).len() == 3 && uploads(&first).iter().filter(|&&size| size > 50 << 20).count() == 1,
        "{first}"
    );
    let second = rebuild(&project, &settings, "$PWD/a.hip -DEDIT=2 --offload-arch=gfx1030 --offload-new-driver");
    assert!(uploads(&second).len() == 5 && uploads(&second).iter().all(|&size| size < 50_000), "{second}");
    let link = "$SF $BARE a.hip -DEDIT=3 -w -fgpu-rdc --hip-link";
    let linked = project.ok(&format!("{settings} {link} --explain -o one; SPIREFLY_CACHE=off {link} -o two"));
    assert!(
        uploads(&linked).len() == 3 && project.device_code("src/one") == project.device_code("src/two"),
        "{linked}"
    );
    let real = format!("$SF {} --offload-device-only -O2 --offload-arch=gfx90a", example("norm.hip"));
    let printed =
        project.ok(&format!("{settings} {real} --explain -o one; SPIREFLY_CACHE=off {real} -o two; cmp one two"));
    assert_eq!(uploads(&printed).len(), 2, "{printed}");
    let mistake = project.error(&format!("{settings} $SF $BARE -c a.hip -DEDIT=missing"));
    assert_has(&mistake, &["undeclared identifier 'missing'"]);
    assert_lacks(&mistake, &[WARNING]);

    project.ok("find blobs/cas/objects -type f -size -100k -delete");
    assert_eq!(uploads(&build(&project, &settings, "a.hip -DEDIT=1 -g")).len(), 3);

    project.ok("touch die");
    assert_has(&rebuild(&project, &settings, "a.hip -DEDIT=4"), &[WARNING]);
    project.ok(&format!("mv die hang; {settings} $SF doctor || true"));

    // Ctrl-C ends the worker too, well before it would end by itself.
    let until_hanging = "until [ -e ../hanging ]; do sleep 0.02; done";
    project.ok(&format!(
        "{settings} set -m; $SF $BARE -c a.hip -DEDIT=5 --offload-host-only & {until_hanging}; kill -INT $!; ! wait $!
         timeout 30 bash -c 'while grep -qs \"^State:.[^Z]\" /proc/$(cat ../hanging)/status; do sleep 0.02; done'; rm ../hanging"
    ));
    let killer = format!("{settings} ({until_hanging}; kill -9 {} $(cat ../hanging)) &", server.id());
    assert_has(&rebuild(&project, &killer, "a.hip -DEDIT=6 --offload-host-only"), &[WARNING, "the connection failed"]);
}
