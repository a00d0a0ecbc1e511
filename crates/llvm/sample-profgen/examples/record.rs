//! Runs a command, and writes one profile of all its binaries that have debug info.

#[cfg(target_os = "linux")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use sample_profgen::address_profile::Survey;
    use sample_profgen::pgokit_binary::{Image, Images};
    use sample_profgen::pgokit_record::{self, Session};
    use sample_profgen::sample_profile::{Format, WriteOptions};

    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let [output, program, arguments @ ..] = &args[..] else {
        return Err("usage: record PROFILE PROGRAM [ARGS]".into());
    };
    let mut command = std::process::Command::new(program);
    command.args(arguments);

    let options = sample_profgen::Options::new();
    let images = Images::new();
    let mut survey = Survey::discover(&images, Image::open, &options.counting());
    let session = Session::spawn(command, &pgokit_record::Options::new())?;
    session.run(|event| survey.add(event))?;

    let generated = sample_profgen::combine(survey.finish(), &options).result?;
    let format = WriteOptions::new(Format::Extbinary);
    Ok(generated
        .profile
        .write(std::fs::File::create(output)?, &format)?)
}

#[cfg(not(target_os = "linux"))]
fn main() {
    eprintln!("recording needs Linux");
}
