//! R8 and ProGuard mappings, from shrunk names back to the original ones.

use std::borrow::Cow;
use std::io::Read;

use foldhash::HashMap;
use nom::bytes::complete::{tag, take_till, take_till1, take_until};
use nom::character::complete::{char, digit1, space0, space1};
use nom::combinator::{opt, recognize, rest};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};
use pgokit_parse::text;

use crate::names::{PRIMITIVES, descriptors};
use crate::{Error, Method, limits};

/// A `mapping.txt`.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    /// By the descriptor in the DEX file.
    classes: HashMap<Box<str>, MappedClass>,
}

#[derive(Clone, Debug, Default)]
struct MappedClass {
    original: Box<str>,
    /// Sorted by new name and signature, once all is read.
    methods: Vec<MappedMethod>,
}

#[derive(Clone, Debug)]
struct MappedMethod {
    new_name: Box<str>,
    /// The signature in the DEX file. Until all is read, only where the mapping states it.
    new_signature: Option<Box<str>>,
    /// The class that it was moved from.
    holder: Option<Box<str>>,
    name: Box<str>,
    signature: Box<str>,
}

impl MappedMethod {
    fn in_dex(&self) -> (&str, &str) {
        (
            &self.new_name,
            self.new_signature.as_deref().unwrap_or_default(),
        )
    }

    fn identity(&self) -> impl Ord + '_ {
        (&self.new_name, &self.holder, &self.name, &self.signature)
    }
}

fn descriptor(java: &str) -> String {
    let java = java.trim();
    let element = java.trim_end_matches("[]");
    let dimensions = "[".repeat((java.len() - element.len()) / 2);
    match PRIMITIVES.iter().find(|(_, name)| *name == element) {
        Some((letter, _)) => dimensions + letter,
        None => format!("{dimensions}L{};", element.replace('.', "/")),
    }
}

/// Renames the classes in a descriptor or signature, up to the 65,535 bytes that a class file can hold.
fn rename<'a>(signature: &str, new_name: impl Fn(&str) -> Option<&'a str>) -> String {
    let mut renamed = String::with_capacity(signature.len());
    for piece in descriptors(signature) {
        let element = piece.trim_start_matches('[');
        renamed += &piece[..piece.len() - element.len()];
        renamed += new_name(element)
            .filter(|_| renamed.len() <= u16::MAX.into())
            .unwrap_or(element);
    }
    renamed
}

/// `[1:4:]result [holder.]name(parameters)[:7[:9]] -> new`, giving the leading range and the method.
fn method_line(line: &str) -> IResult<&str, (Option<&str>, MappedMethod), ()> {
    let range = opt(recognize((digit1, char(':'), digit1, char(':'))));
    let parameters = delimited(char('('), take_till(|c| c == ')'), char(')'));
    let new_name = preceded((take_until("->"), tag("->"), space0), rest);
    let line_of = (
        range,
        terminated(take_till1(char::is_whitespace), space1),
        take_till1(|c| c == '('),
        parameters,
        new_name,
    );
    let method = |(range, result, path, parameters, new_name): (_, &str, &str, &str, &str)| {
        let (holder, name) = path
            .rsplit_once('.')
            .map_or((None, path), |(holder, name)| {
                (Some(descriptor(holder).into()), name)
            });
        let parameters: String = parameters
            .split(',')
            .filter(|java| !java.trim().is_empty())
            .map(descriptor)
            .collect();
        let signature = format!("({parameters}){}", descriptor(result)).into();
        (
            range,
            MappedMethod {
                new_name: new_name.into(),
                new_signature: None,
                holder,
                name: name.into(),
                signature,
            },
        )
    };
    line_of.map(method).parse(line)
}

/// The signature in `{"id":"com.android.tools.r8.residualsignature","signature":"(I)V"}`.
fn residual_signature(comment: &str) -> Option<&str> {
    let mut words = comment.split(['"', '\'']);
    comment
        .contains("com.android.tools.r8.residualsignature")
        .then(|| words.find(|word| word.starts_with('(')))?
}

#[derive(Default)]
struct Reader {
    mapping: Mapping,
    class: Option<(Box<str>, MappedClass)>,
    /// The leading range of the line before, if that was a method.
    last_method: Option<Option<String>>,
}

impl Reader {
    fn line(&mut self, line: &str) -> Result<(), &'static str> {
        let line = line.trim();
        if line.is_empty() {
        } else if line.starts_with('#') {
            let method = self
                .class
                .as_mut()
                .and_then(|(_, class)| class.methods.last_mut())
                .filter(|_| self.last_method.is_some());
            if let (Some(method), Some(signature)) = (method, residual_signature(line)) {
                method.new_signature = Some(signature.into());
            }
        } else if let Some((original, new)) = line
            .strip_suffix(':')
            .and_then(|line| line.split_once("->"))
        {
            self.close_class();
            self.class = Some((
                descriptor(new).into(),
                MappedClass {
                    original: descriptor(original).into(),
                    methods: Vec::new(),
                },
            ));
        } else {
            let (_, class) = self
                .class
                .as_mut()
                .ok_or("expected a class, as in `com.app.Cart -> a.b:`")?;
            if !line.contains('(') {
                self.last_method = None;
                let is_field = line
                    .split_once("->")
                    .is_some_and(|(field, _)| field.trim().contains(char::is_whitespace));
                return if is_field {
                    Ok(())
                } else {
                    Err("expected a class ending in `:`, a field or a method")
                };
            }
            let (_, (range, method)) =
                method_line(line).map_err(|_| "expected a method, as in `void add(int) -> a`")?;
            // In an inline stack only the last line is the method itself.
            let same_range =
                range.is_some() && self.last_method.as_ref().map(Option::as_deref) == Some(range);
            class
                .methods
                .pop_if(|inlined| same_range && inlined.new_name == method.new_name);
            class.methods.push(method);
            self.last_method = Some(range.map(str::to_owned));
        }
        Ok(())
    }

    fn close_class(&mut self) {
        self.last_method = None;
        let Some((name, mut class)) = self.class.take() else {
            return;
        };
        // A method has a line for each range of its code, and only one states the residual signature.
        let rank = |method: &MappedMethod| method.new_signature.is_none();
        class
            .methods
            .sort_by(|a, b| (a.identity(), rank(a)).cmp(&(b.identity(), rank(b))));
        class.methods.dedup_by(|later, first| {
            later.identity() == first.identity()
                && (later.new_signature.is_none() || later.new_signature == first.new_signature)
        });
        class.methods.shrink_to_fit();
        match self.mapping.classes.get_mut(&name) {
            Some(known) => known.methods.extend(class.methods),
            None => drop(self.mapping.classes.insert(name, class)),
        }
    }

    /// `size` is that of the text.
    fn finish(mut self, size: usize) -> Result<Mapping, Error> {
        let (limit, mut spent) = (size.saturating_mul(limits::NAME_EXPANSION), 0);
        self.close_class();
        let mut pairs: Vec<_> = self
            .mapping
            .classes
            .iter()
            .map(|(new, class)| (class.original.clone(), new.clone()))
            .collect();
        pairs.sort_unstable();
        let new_names: HashMap<_, _> = pairs.into_iter().collect();
        for class in self.mapping.classes.values_mut() {
            for method in &mut class.methods {
                let renamed = || {
                    rename(&method.signature, |original| {
                        new_names.get(original).map(|new| &**new)
                    })
                    .into()
                };
                // As in a DEX file, text that is kept counts four times.
                spent += 4 * method.new_signature.get_or_insert_with(renamed).len();
                if spent > limit {
                    return Err(Error::limit("the text of its signatures", limit));
                }
            }
            class.methods.sort_by(|a, b| a.in_dex().cmp(&b.in_dex()));
        }
        Ok(self.mapping)
    }
}

impl Mapping {
    /// Reads a mapping, a block of lines at a time.
    pub fn read(reader: impl Read) -> Result<Self, Error> {
        let mut blocks =
            text::LineBlocks::new(text::decode(reader), 1 << 16, limits::MAPPING_LINE_BYTES);
        let (mut reader, mut line, mut size) = (Reader::default(), 0, 0);
        while let Some(block) = blocks.next_block()? {
            size += block.len();
            for text in String::from_utf8_lossy(block)
                .lines()
                .flat_map(|line| line.split('\r'))
            {
                line += 1;
                reader
                    .line(text)
                    .map_err(|problem| Error::Mapping { line, problem })?;
            }
        }
        reader.finish(size)
    }

    /// Whether it lists no class.
    pub fn is_empty(&self) -> bool {
        self.classes.is_empty()
    }

    /// The original of a type descriptor. One that is not listed is its own.
    pub fn original_type<'a>(&'a self, descriptor: &'a str) -> Cow<'a, str> {
        match self.original_class(descriptor) {
            Some(original) => original.into(),
            None if descriptor.starts_with('[') => {
                rename(descriptor, |new| self.original_class(new)).into()
            }
            None => descriptor.into(),
        }
    }

    /// The original of a method. One that is not listed keeps its name, and gets the original types.
    pub fn original_method<'a>(&'a self, method: Method<'a>) -> Method<'a> {
        let class = self.classes.get(method.class());
        let (methods, wanted) = (
            class.map_or(&[][..], |class| &class.methods),
            (method.name, method.signature()),
        );
        let listed = methods
            .get(methods.partition_point(|listed| listed.in_dex() < wanted))
            .filter(|listed| listed.in_dex() == wanted);
        match (class, listed) {
            (Some(class), Some(listed)) => Method {
                class: listed.holder.as_deref().unwrap_or(&class.original).into(),
                name: &listed.name,
                signature: (&*listed.signature).into(),
            },
            _ => Method {
                class: self.original_type(method.class()).into_owned().into(),
                name: method.name,
                signature: rename(method.signature(), |new| self.original_class(new)).into(),
            },
        }
    }

    fn original_class(&self, descriptor: &str) -> Option<&str> {
        self.classes.get(descriptor).map(|class| &*class.original)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = r#"# compiler: R8
app.Cart -> a.a:
    int size -> a
    1:2:int app.Item.price():5:6 -> a
    1:2:int total(app.Item[]):9 -> a
    3:3:int total(app.Item[]):10 -> a
    1:1:void add(long):13 -> b
      # {"id":"com.android.tools.r8.residualsignature","signature":"()V"}
    2:2:void add(long):14 -> b
    3:3:void remove(long):15 -> b
    void app.Util.moved() -> c
app.Item -> a.b:
"#;

    fn original(name: &str, signature: &str) -> String {
        let mapping = Mapping::read(TEXT.replace('\n', "\r\n").as_bytes()).unwrap();
        mapping
            .original_method(Method {
                class: "La/a;".into(),
                name,
                signature: signature.into(),
            })
            .to_string()
    }

    #[test]
    fn translates_each_kind_of_method() {
        assert_eq!(
            original("a", "([La/b;)I"),
            "Lapp/Cart;->total([Lapp/Item;)I"
        );
        assert_eq!(
            original("a", "()I"),
            "Lapp/Cart;->a()I",
            "an inlined frame is no method"
        );
        assert_eq!(original("b", "()V"), "Lapp/Cart;->add(J)V");
        assert_eq!(original("b", "(J)V"), "Lapp/Cart;->remove(J)V");
        assert_eq!(original("c", "()V"), "Lapp/Util;->moved()V");
        assert_eq!(
            original("kept", "(La/b;)La/a;"),
            "Lapp/Cart;->kept(Lapp/Item;)Lapp/Cart;"
        );
    }

    #[test]
    fn signatures_that_outgrow_the_text_are_refused() {
        let text = format!("A -> {}:\nv e(A,A,A,A) -> g\n", "b".repeat(5000));
        assert!(Mapping::read(text.as_bytes()).is_ok());
        let text = format!("{text}v f({}) -> g\n", "A,".repeat(20));
        assert!(matches!(
            Mapping::read(text.as_bytes()),
            Err(Error::Limit { .. })
        ));
    }

    #[test]
    fn names_the_bad_line() {
        let error = Mapping::read(&b"a.A -> a:\n\nb.B -> b\n"[..]).unwrap_err();
        assert!(matches!(error, Error::Mapping { line: 3, .. }), "{error}");
    }
}
