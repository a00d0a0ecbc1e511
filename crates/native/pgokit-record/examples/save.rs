//! Runs a program and writes its recording as a `perf.data` file.

#[cfg(target_os = "linux")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use pgokit_record::{Keeper, Options, Session};

    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let [output, program, arguments @ ..] = &args[..] else {
        return Err("usage: save PERF_DATA PROGRAM [ARGS]".into());
    };
    let mut command = std::process::Command::new(program);
    command.args(arguments);
    let options = Options::new();
    let mut keeper = Keeper::new(output.as_ref(), &options)?;
    Session::spawn(command, &options)?.run(|event| keeper.add(event))?;
    keeper.save()?;
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn main() {
    eprintln!("recording needs Linux");
}
