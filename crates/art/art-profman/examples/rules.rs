//! Prints the profile of an installed app as rules, like `profman --dump-classes-and-methods`.

use art_profman::{Classpath, RuleLines, Source};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let [apk, profile] = paths.as_slice() else {
        return Err("usage: rules APK PROFILE".into());
    };
    let app = Source::Path(apk.into()).read_app()?;
    let mut classpath = Classpath::new();
    classpath.add(&app, b"base.apk");
    let mut lines = RuleLines::new(&classpath);
    lines.add(&Source::Path(profile.into()).read_profile()?);
    Ok(lines.write(std::io::stdout().lock())?)
}
