//! The classes and methods of an Android library, which holds JVM class files and no DEX files.
//!
//! A class file is big-endian. See chapter 4 of the Java Virtual Machine Specification.

use std::io::{self, Read, Seek};

use pgokit_parse::Cursor;

use crate::archive::Archive;
use crate::error::Error;
use crate::limits::ReadOptions;
use crate::names::{Method, decode_name};
use crate::tables::STORED_TEXT_WEIGHT;

/// The code of an AAR: its `classes.jar` and the JARs in `libs/`.
#[derive(Clone, Debug)]
pub struct Library {
    classes: Vec<LibraryClass>,
}

/// A class of a [`Library`].
#[derive(Clone, Debug)]
pub struct LibraryClass {
    descriptor: String,
    /// The name and signature of each.
    methods: Vec<(String, String)>,
}

impl LibraryClass {
    /// Its descriptor, such as `La/B;`.
    pub fn descriptor(&self) -> &str {
        &self.descriptor
    }

    /// The methods that it declares.
    pub fn methods(&self) -> impl Iterator<Item = Method<'_>> {
        self.methods.iter().map(|(name, signature)| Method {
            class: self.descriptor.as_str().into(),
            name,
            signature: signature.as_str().into(),
        })
    }
}

/// What is left of a limit.
struct Allowance {
    what: &'static str,
    limit: usize,
    used: usize,
}

impl Allowance {
    fn charge(&mut self, bytes: usize) -> Result<(), Error> {
        self.used = self.used.saturating_add(bytes);
        if self.used > self.limit {
            return Err(Error::limit(self.what, self.limit));
        }
        Ok(())
    }
}

impl Library {
    /// Whether a zip is an AAR rather than an app.
    pub fn is_in(archive: &Archive<impl Read + Seek>) -> bool {
        !archive.contains("classes.dex")
            && (archive.contains("classes.jar") || archive.contains("baseline-prof.txt"))
    }

    /// Reads the code of an AAR. There may be none.
    pub fn from_archive(
        archive: &mut Archive<impl Read + Seek>,
        options: &ReadOptions,
    ) -> Result<Self, Error> {
        let limits = &options.limits;
        let mut code = Allowance {
            what: "the library's code",
            limit: limits.code_bytes(archive.size()),
            used: 0,
        };
        let mut names = Allowance {
            what: "the text of its names",
            limit: archive.size().saturating_mul(limits.app_name_ratio),
            used: 0,
        };
        let is_jar = |name: &&str| {
            *name == "classes.jar" || name.starts_with("libs/") && name.ends_with(".jar")
        };
        let jar_names: Vec<_> = archive.names().filter(is_jar).map(str::to_owned).collect();
        let mut classes = Vec::new();
        for jar_name in jar_names {
            let bytes = archive.read(&jar_name, code.limit)?;
            code.charge(bytes.len())?;
            let mut jar =
                Archive::new(io::Cursor::new(bytes)).map_err(|error| error.in_entry(&jar_name))?;
            let class_names: Vec<_> = jar
                .names()
                .filter(|name| name.ends_with(".class"))
                .map(str::to_owned)
                .collect();
            for name in class_names {
                let file = jar.read(&name, code.limit)?;
                code.charge(file.len())?;
                classes.push(read_class(&file, &mut names).map_err(|error| error.in_entry(&name))?);
            }
        }
        Ok(Self { classes })
    }

    /// Its classes.
    pub fn classes(&self) -> &[LibraryClass] {
        &self.classes
    }
}

enum Constant<'a> {
    Text(&'a [u8]),
    /// The index of the class's name.
    Class(u16),
    Other,
}

fn u16_be(input: &mut Cursor<'_>) -> Result<u16, Error> {
    Ok(u16::from_be_bytes(input.array()?))
}

/// The constant pool, whose indices start at 1.
fn read_constants<'a>(input: &mut Cursor<'a>) -> Result<Vec<Constant<'a>>, Error> {
    let count = usize::from(u16_be(input)?);
    let mut constants = vec![Constant::Other];
    while constants.len() < count {
        let offset = input.offset();
        let size = match input.u8()? {
            1 => {
                let length = u16_be(input)?;
                constants.push(Constant::Text(input.bytes(length.into())?));
                continue;
            }
            7 => {
                constants.push(Constant::Class(u16_be(input)?));
                continue;
            }
            8 | 16 | 19 | 20 => 2,
            15 => 3,
            3 | 4 | 9..=12 | 17 | 18 => 4,
            // A long or a double takes two indices.
            5 | 6 => {
                constants.push(Constant::Other);
                8
            }
            tag => {
                return Err(
                    Error::malformed(format!("a constant of the unknown kind {tag}"))
                        .at_offset(offset),
                );
            }
        };
        input.bytes(size)?;
        constants.push(Constant::Other);
    }
    Ok(constants)
}

/// Reads the table of fields or of methods, giving the constants of each name and descriptor.
fn read_members(input: &mut Cursor<'_>) -> Result<Vec<(u16, u16)>, Error> {
    let mut members = Vec::new();
    for _ in 0..u16_be(input)? {
        let _access = u16_be(input)?;
        let name = u16_be(input)?;
        let descriptor = u16_be(input)?;
        members.push((name, descriptor));
        for _attribute in 0..u16_be(input)? {
            let _name = u16_be(input)?;
            let length = u32::from_be_bytes(input.array()?);
            input.bytes(length as usize)?;
        }
    }
    Ok(members)
}

fn read_class(file: &[u8], names: &mut Allowance) -> Result<LibraryClass, Error> {
    let mut input = Cursor::new(file);
    if input.array()? != [0xca, 0xfe, 0xba, 0xbe] {
        return Err(Error::malformed("not a class file").at_offset(0));
    }
    let _version = input.bytes(4)?;
    let constants = read_constants(&mut input)?;
    let _access = u16_be(&mut input)?;
    let this_class = u16_be(&mut input)?;
    let _superclass = u16_be(&mut input)?;
    let interfaces = u16_be(&mut input)?;
    input.bytes(2 * usize::from(interfaces))?;
    let _fields = read_members(&mut input)?;
    let method_constants = read_members(&mut input)?;

    let mut text = |index: u16| {
        let Some(Constant::Text(bytes)) = constants.get(usize::from(index)) else {
            return Err(Error::malformed(format!("constant {index} is not a name")));
        };
        names.charge(STORED_TEXT_WEIGHT * (bytes.len() + size_of::<String>()))?;
        Ok(decode_name(bytes).into_owned())
    };
    let Some(&Constant::Class(name)) = constants.get(usize::from(this_class)) else {
        return Err(Error::malformed(format!(
            "constant {this_class} is not a class"
        )));
    };
    let descriptor = format!("L{};", text(name)?);
    let mut methods = Vec::new();
    for (name, signature) in method_constants {
        methods.push((text(name)?, text(signature)?));
    }
    // The class is spelled out with each of its methods.
    names.charge(descriptor.len() * methods.len())?;
    Ok(LibraryClass {
        descriptor,
        methods,
    })
}
