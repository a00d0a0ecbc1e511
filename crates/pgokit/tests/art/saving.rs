//! `save`, with real signals.

use std::io::{BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::process::{Child, ChildStderr, Command, Stdio};

use super::Folder;

struct Saver {
    child: Child,
    stderr: BufReader<ChildStderr>,
}

impl Saver {
    fn start(mut command: Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut saver = Self {
            stderr: BufReader::new(child.stderr.take().unwrap()),
            child,
        };
        // The warning shows that it has started, and so answers signals.
        saver
            .send("dex a checksum=1 types=9 methods=9000\ndex a checksum=2 types=9 methods=9000\n");
        saver.wait_for("from another build");
        saver
    }

    fn send(&mut self, text: &str) {
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
    }

    fn send_methods(&mut self, methods: Range<u32>) {
        self.send(
            &methods
                .map(|method| format!("method {method} HP\n"))
                .collect::<String>(),
        );
    }

    fn signal(&self, name: &str) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", self.child.id())])
                .status()
                .unwrap()
                .success()
        );
    }

    fn wait_for(&mut self, text: &str) -> String {
        self.stderr
            .by_ref()
            .lines()
            .map(Result::unwrap)
            .find(|line| line.contains(text))
            .expect(text)
    }

    /// Asks for the statistics until the counter `name` is no longer zero.
    fn wait_until_counted(&mut self, name: &str) {
        loop {
            self.signal("QUIT");
            if !self
                .wait_for(&format!("ProfileSaver {name}="))
                .ends_with("=0")
            {
                return;
            }
        }
    }

    fn finish(mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

fn methods(folder: &Folder) -> usize {
    folder.canonical("out.prof").matches("\nmethod ").count()
}

#[test]
fn a_dump_replayed_gives_the_same_profile() {
    let folder = Folder::new();
    folder.ok("merge -o all.prof devices");
    folder.ok("transcode --to 001 -o old.prof app.apk");
    for name in ["all.prof", "android11.prof", "old.prof"] {
        folder.write("events", folder.canonical(name));
        let events = std::fs::File::open(folder.path("events")).unwrap();
        let output = folder
            .command(&format!("save --policy 2016 -o saved-{name}"))
            .stdin(events)
            .output()
            .unwrap();
        assert!(
            String::from_utf8(output.stderr)
                .unwrap()
                .contains("ProfileSaver total_number_of_writes=1\n")
        );
        assert_eq!(
            folder.canonical(&format!("saved-{name}")),
            folder.canonical(name)
        );
    }
}

#[test]
fn sigterm_saves_all_whole_lines_that_were_sent() {
    let folder = Folder::new();
    let mut saver = Saver::start(folder.command("save -o out.prof"));
    saver.send_methods(0..3000);
    saver.send("class 1");
    saver.signal("TERM");
    saver.wait_for("ProfileSaver total_number_of_writes=1");
    assert_eq!((saver.finish(), methods(&folder)), (Some(0), 3000));
    assert!(!folder.canonical("out.prof").contains("class"));
}

#[test]
fn sigkill_leaves_what_was_saved() {
    let folder = Folder::new();
    let mut saver = Saver::start(folder.command("save -o out.prof --period-ms 1"));
    saver.send_methods(0..20);
    saver.wait_until_counted("total_number_of_writes");
    let saved = methods(&folder);
    (1..100).for_each(|batch| saver.send_methods(20 * batch..20 * batch + 20));
    saver.signal("KILL");
    assert_eq!(saver.finish(), None);
    assert!(saved >= 10 && methods(&folder) >= saved);
}

#[test]
fn two_savers_lose_nothing_of_each_other() {
    let folder = Folder::new();
    let mut savers = [0, 1].map(|_| Saver::start(folder.command("save -o out.prof --period-ms 1")));
    (0..400).for_each(|batch| savers[batch as usize % 2].send_methods(20 * batch..20 * batch + 20));
    assert_eq!(
        (savers.map(Saver::finish), methods(&folder)),
        ([Some(0); 2], 8000)
    );
}

#[test]
fn a_failed_write_is_tried_again() {
    let folder = Folder::new();
    let mut saver = Saver::start(folder.command("save -o later/out.prof --period-ms 1"));
    saver.send_methods(0..20);
    saver.wait_until_counted("total_number_of_failed_writes");
    std::fs::create_dir(folder.path("later")).unwrap();
    saver.wait_until_counted("total_number_of_writes");
    assert_eq!(saver.finish(), Some(0));
}

#[test]
fn a_disk_that_stays_full_is_an_error_and_a_bad_line_loses_nothing_else() {
    let folder = Folder::new();
    let mut saver = Saver::start(folder.command("save -o out.prof"));
    saver.send("method 1 H\nmethod 9000 H\nmethod 2 H\n");
    saver.wait_for("stdin:4: method 9000 is out of range");
    assert_eq!((saver.finish(), methods(&folder)), (Some(1), 2));

    let mut limited = Command::new("sh");
    limited.current_dir(folder.path("")).args([
        "-c",
        r#"ulimit -f 0; exec "$0" save -o out.prof"#,
        env!("CARGO_BIN_EXE_artprof"),
    ]);
    let mut saver = Saver::start(limited);
    saver.send_methods(0..20);
    assert_eq!((saver.finish(), methods(&folder)), (Some(1), 2));
}

#[test]
fn a_new_file_has_the_version_that_was_asked_for() {
    let folder = Folder::new();
    let events = "dex a checksum=1 types=9 methods=9\nmethod 1 H\n";
    assert!(folder.save("--to 009 -o out.prof", events).status.success());
    assert!(folder.canonical("out.prof").starts_with("profile 009\n"));
}

#[test]
fn only_the_current_policy_notices_hot_spikes() {
    let folder = Folder::new();
    let mut current = Saver::start(folder.command("save -o current.prof --period-ms 1"));
    current.send_methods(0..500);
    current.wait_until_counted("total_number_of_hot_spikes");
    assert_eq!(current.finish(), Some(0));

    let mut old = Saver::start(folder.command("save -o old.prof --period-ms 1 --policy 2016"));
    old.send_methods(0..500);
    old.wait_until_counted("total_number_of_writes");
    old.signal("TERM");
    old.wait_for("total_number_of_hot_spikes=0");
    assert_eq!(old.finish(), Some(0));
}
