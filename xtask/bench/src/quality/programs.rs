//! The programs that profiles are judged on. Their drivers are in `fixtures/programs`.

use anyhow::{Context, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    C,
    Cpp,
    Rust,
}

/// Where the sources of a program's library come from.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    /// Cargo compiles it.
    Dependency,
    /// This package of `fixtures/programs/rust/Cargo.toml` holds them.
    Crate(&'static str),
    /// This package of Debian, in this version.
    Debian(&'static str, &'static str),
}

pub(super) struct Program {
    pub(super) name: &'static str,
    pub(super) language: Language,
    /// Whether it is kept out of all tuning, so that published figures can come from it.
    pub(super) is_held_out: bool,
    pub(super) origin: Origin,
    /// The compiler's arguments in the folder of the sources, as the shell expands them.
    pub(super) sources: &'static str,
    /// The extension of its `train` and `test` inputs.
    pub(super) input: &'static str,
    /// How many rounds take about a twentieth of a second.
    pub(super) rounds: u32,
}

impl Program {
    pub(super) fn title(&self) -> String {
        let language = match self.language {
            Language::C => "C",
            Language::Cpp => "C++",
            Language::Rust => "Rust",
        };
        format!("{} ({language})", self.name)
    }
}

const PROGRAMS: &[Program] = &[
    Program {
        name: "lua",
        language: Language::C,
        is_held_out: false,
        origin: Origin::Debian("lua5.4", "5.4.4"),
        sources: "-DLUA_USE_POSIX '-Dluai_makeseed(L)=1' -Isrc $(ls src/*.c | grep -v '/luac*.c')",
        input: "lua",
        rounds: 2,
    },
    Program {
        name: "expat",
        language: Language::C,
        is_held_out: false,
        origin: Origin::Debian("expat", "2.5.0"),
        sources: "-Iexpat/lib expat/lib/xmlparse.c expat/lib/xmlrole.c expat/lib/xmltok.c",
        input: "xml",
        rounds: 40,
    },
    Program {
        name: "md4c",
        language: Language::C,
        is_held_out: false,
        origin: Origin::Debian("md4c", "0.4.8"),
        sources: "-Isrc src/*.c",
        input: "md",
        rounds: 200,
    },
    Program {
        name: "sqlite",
        language: Language::C,
        is_held_out: false,
        origin: Origin::Crate("libsqlite3-sys"),
        sources: "-DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION -Isqlite3 sqlite3/sqlite3.c",
        input: "sql",
        rounds: 1,
    },
    Program {
        name: "quickjs",
        language: Language::C,
        is_held_out: false,
        origin: Origin::Crate("rquickjs-sys"),
        sources: "-D_GNU_SOURCE -Iquickjs quickjs/{quickjs,dtoa,libregexp,libunicode}.c",
        input: "js",
        rounds: 1,
    },
    Program {
        name: "jsoncpp",
        language: Language::Cpp,
        is_held_out: false,
        origin: Origin::Debian("libjsoncpp", "1.9.5"),
        sources: "-Iinclude src/lib_json/*.cpp",
        input: "json",
        rounds: 8,
    },
    Program {
        name: "tinyxml2",
        language: Language::Cpp,
        is_held_out: false,
        origin: Origin::Debian("tinyxml2", "9.0.0+dfsg"),
        sources: "-I. tinyxml2.cpp",
        input: "xml",
        rounds: 30,
    },
    Program {
        name: "luau",
        language: Language::Cpp,
        is_held_out: false,
        origin: Origin::Crate("luau0-src"),
        sources: "-fno-math-errno -Iluau/{VM,Compiler,Ast,Common,Bytecode}/include \
                  luau/{VM,Compiler,Ast,Common,Bytecode}/src/*.cpp",
        input: "lua",
        rounds: 1,
    },
    Program {
        name: "markdown",
        language: Language::Rust,
        is_held_out: false,
        origin: Origin::Dependency,
        sources: "",
        input: "md",
        rounds: 200,
    },
    Program {
        name: "roxmltree",
        language: Language::Rust,
        is_held_out: false,
        origin: Origin::Dependency,
        sources: "",
        input: "xml",
        rounds: 35,
    },
    Program {
        name: "serde_json",
        language: Language::Rust,
        is_held_out: false,
        origin: Origin::Dependency,
        sources: "",
        input: "json",
        rounds: 20,
    },
    Program {
        name: "yaml",
        language: Language::Rust,
        is_held_out: false,
        origin: Origin::Dependency,
        sources: "",
        input: "yaml",
        rounds: 8,
    },
    Program {
        name: "syn",
        language: Language::Rust,
        is_held_out: false,
        origin: Origin::Dependency,
        sources: "",
        input: "rs",
        rounds: 3,
    },
    // It served for tuning with GCC 12.
    Program {
        name: "mujs",
        language: Language::C,
        is_held_out: true,
        origin: Origin::Debian("mujs", "1.3.2"),
        sources: "-I. one.c",
        input: "es5",
        rounds: 1,
    },
    // It served for tuning with GCC 16.
    Program {
        name: "libyaml",
        language: Language::C,
        is_held_out: true,
        origin: Origin::Debian("libyaml", "0.2.5"),
        sources: "-DYAML_VERSION_{MAJOR,MINOR,PATCH}=0 '-DYAML_VERSION_STRING=\"\"' -Iinclude src/*.c",
        input: "yaml",
        rounds: 8,
    },
    Program {
        name: "duktape",
        language: Language::C,
        is_held_out: true,
        origin: Origin::Debian("duktape", "2.7.0"),
        sources: "-Isrc src/duktape.c",
        input: "es5",
        rounds: 1,
    },
    Program {
        name: "pugixml",
        language: Language::Cpp,
        is_held_out: true,
        origin: Origin::Debian("pugixml", "1.13"),
        sources: "-Isrc src/pugixml.cpp",
        input: "xml",
        rounds: 30,
    },
    Program {
        name: "cjson",
        language: Language::C,
        is_held_out: true,
        origin: Origin::Debian("cjson", "1.7.15"),
        sources: "-I. cJSON.c",
        input: "json",
        rounds: 15,
    },
    // It served for tuning with GCC 16.
    Program {
        name: "yaml-cpp",
        language: Language::Cpp,
        is_held_out: true,
        origin: Origin::Debian("yaml-cpp", "0.7.0+dfsg"),
        sources: "-include cstdint -Iinclude src/*.cpp",
        input: "yaml",
        rounds: 1,
    },
    Program {
        name: "toml",
        language: Language::Rust,
        is_held_out: true,
        origin: Origin::Dependency,
        sources: "",
        input: "toml",
        rounds: 8,
    },
];

/// Those that `PROGRAMS` names, or else those of `default`. Besides names, both may hold `tuning`
/// and `held-out`.
pub(super) fn chosen(default: &str) -> Result<Vec<&'static Program>> {
    let names = std::env::var("PROGRAMS").unwrap_or(default.to_owned());
    let mut chosen = Vec::new();
    for name in names.split_whitespace() {
        let mut all = PROGRAMS.iter();
        match name {
            "tuning" => chosen.extend(all.filter(|program| !program.is_held_out)),
            "held-out" => chosen.extend(all.filter(|program| program.is_held_out)),
            _ => {
                let program = all.find(|program| program.name == name);
                chosen.push(program.with_context(|| format!("no program is called {name}"))?);
            }
        }
    }
    Ok(chosen)
}
