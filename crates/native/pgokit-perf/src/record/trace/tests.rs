//! The interpreter against the processor: a real program is stepped through what was predicted.

use std::process::{Command, Stdio};

use nix::sys::wait::waitpid;

use super::*;

/// Gives how many branches were predicted, all of them correctly.
fn compare(command: &mut Command, wanted: usize) -> Option<usize> {
    let mut child = command.stdout(Stdio::null()).spawn().ok()?;
    let (thread, mut tracer) = (Pid::from_raw(child.id() as i32), Tracer::new()?);
    let (mut predicted, mut wrong) = (None, None);
    // A program may be slow to start, and a trace may begin in a system call.
    for _ in 0..1000 {
        if predicted >= Some(wanted) || wrong.is_some() {
            break;
        }
        std::thread::sleep(Duration::from_millis(10));
        if ptrace::seize(thread, Options::empty())
            .and_then(|()| ptrace::interrupt(thread))
            .is_err()
        {
            break;
        }
        waitpid(thread, None).unwrap();
        let registers = ptrace::getregs(thread).unwrap();
        let mut branches = Vec::new();
        if (registers.orig_rax as i64) < 0 {
            tracer.load(thread, &registers).unwrap();
            tracer
                .machine
                .run(&mut Code::default(), 3000, &mut branches);
        }
        *predicted.get_or_insert(0) += branches.len();
        let mut at = registers.rip;
        for branch in branches {
            let mut from = at;
            while at.wrapping_sub(from) < 16 && (from != branch.from || at != branch.to) {
                ptrace::step(thread, None)
                    .and_then(|()| waitpid(thread, None))
                    .unwrap();
                (from, at) = (at, ptrace::getregs(thread).unwrap().rip);
            }
            if (Branch { from, to: at }) != branch {
                wrong = Some((branch, from, at));
                break;
            }
        }
        ptrace::detach(thread, None).unwrap();
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(wrong, None, "predicted, and then taken");
    predicted
}

#[test]
fn predicts_what_the_processor_does() {
    let shell =
        "i=1; while :; do i=$((i * 7 % 1000003)); s=\"${s#??}$i\"; s=${s%????????????????}; done";
    let awk = "BEGIN { for (;;) { i++; t[i % 97] = sprintf(\"%d\", i / 3.5) substr(\"abcdef\", i % 6) } }";
    for (program, args) in [("sh", &["-c", shell][..]), ("awk", &[awk])] {
        // Where the program is missing or ptrace is forbidden, there is nothing to compare with.
        let predicted = compare(Command::new(program).args(args), 2000);
        assert!(
            predicted.is_none_or(|branches| branches >= 2000),
            "{program}"
        );
    }
}
