//! Reading a mapping.

use std::io::Read;

use foldhash::HashMap;
use pgokit_parse::text;

use super::model::{CompilerVersion, Frame, MappedClass, MappedMethod, Mapping, rename};
use crate::error::Error;
use crate::limits::ReadOptions;
use crate::names::{JavaMethod, descriptor, lines};
use crate::tables::STORED_TEXT_WEIGHT;

const EXPECTED_METHOD: &str = "expected a method, as in `void add(int) -> a`";

impl Mapping {
    /// Reads a mapping, a block of lines at a time.
    pub fn read(reader: impl Read) -> Result<Self, Error> {
        Self::read_with(reader, &ReadOptions::new())
    }

    /// Like [`read`](Self::read), with options.
    pub fn read_with(reader: impl Read, options: &ReadOptions) -> Result<Self, Error> {
        let limits = &options.limits;
        let mut blocks = text::LineBlocks::new(text::decode(reader), 1 << 16, limits.line_bytes);
        let mut reader = Reader::default();
        let mut number = 0;
        while let Some(block) = blocks
            .next_block()
            .map_err(|error| Error::from(error).at_line(number + 1))?
        {
            reader.budget.limit = reader
                .budget
                .limit
                .saturating_add(block.len().saturating_mul(limits.name_ratio));
            for line in lines(&String::from_utf8_lossy(block)) {
                number += 1;
                reader
                    .line(line.trim_ascii())
                    .map_err(|error| error.at_line(number))?;
            }
        }
        reader.finish()
    }
}

/// Bounds the text that is stored. One long class name may be spelled out in many methods.
#[derive(Default)]
struct TextBudget {
    used: usize,
    limit: usize,
}

impl TextBudget {
    fn charge(&mut self, text: &str) -> Result<(), Error> {
        self.used = self.used.saturating_add(STORED_TEXT_WEIGHT * text.len());
        if self.used > self.limit {
            return Err(Error::limit("the text of its signatures", self.limit));
        }
        Ok(())
    }
}

/// `[1:4:]result [holder.]name(parameters)[:7[:9]] -> new`.
struct MethodLine<'a> {
    /// The lines in the DEX file, as `1:4:`. It may be empty.
    range: &'a str,
    /// From the result to the closing bracket.
    declaration: &'a str,
    new_name: &'a str,
}

impl<'a> MethodLine<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let range_length = line
            .bytes()
            .position(|byte| !byte.is_ascii_digit() && byte != b':')?;
        let (range, rest) = line.split_at(range_length);
        let (declaration, rest) = rest.split_at(rest.rfind(')')? + 1);
        let (_, new_name) = rest.split_once("->")?;
        Some(Self {
            range,
            declaration,
            new_name: new_name.trim_ascii_start(),
        })
    }
}

/// The adjacent lines of one range, innermost frame first.
#[derive(Default)]
struct InlineStack {
    range: String,
    new_name: String,
    frames: Vec<u32>,
    residual_signature: Option<Box<str>>,
}

/// The class whose members are being read.
struct OpenClass {
    new_name: Box<str>,
    class: MappedClass,
    /// Whether no member has come yet, so that a comment is about the class.
    is_at_header: bool,
    /// The frame of each declaration that names no holder.
    own_frames: HashMap<Box<str>, u32>,
    /// Positions in `class.methods`, by outermost frame and new name.
    methods: HashMap<(u32, String), usize>,
}

#[derive(Default)]
struct Reader {
    mapping: Mapping,
    budget: TextBudget,
    open: Option<OpenClass>,
    stack: InlineStack,
    /// The frame of each declaration that names its holder. Most lines repeat one.
    qualified_frames: HashMap<Box<str>, u32>,
    /// Frames by their text.
    frames: HashMap<Box<str>, u32>,
}

impl Reader {
    fn line(&mut self, line: &str) -> Result<(), Error> {
        if line.is_empty() {
            return Ok(());
        }
        if let Some(comment) = line.strip_prefix('#') {
            self.comment(comment.trim_ascii_start());
            return Ok(());
        }
        if let Some(header) = line.strip_suffix(':')
            && let Some((original, new)) = header.split_once("->")
        {
            self.close_class();
            self.open = Some(OpenClass {
                new_name: descriptor(new).into(),
                class: MappedClass {
                    original: descriptor(original).into(),
                    ..MappedClass::default()
                },
                is_at_header: true,
                own_frames: HashMap::default(),
                methods: HashMap::default(),
            });
            return Ok(());
        }
        let Some(open) = &mut self.open else {
            return Err(Error::malformed(
                "expected a class, as in `com.app.Cart -> a.b:`",
            ));
        };
        open.is_at_header = false;
        if line.contains('(') {
            self.method(line)
        } else {
            self.field(line)
        }
    }

    fn comment(&mut self, comment: &str) {
        if let Some(id) = comment.strip_prefix("pg_map_id:") {
            self.mapping.id.get_or_insert_with(|| id.trim().to_owned());
        } else if let Some(version) = comment.strip_prefix("compiler_version:") {
            let mut numbers = version.trim().split('.').map(str::parse);
            if let (Some(Ok(major)), Some(Ok(minor))) = (numbers.next(), numbers.next()) {
                self.mapping
                    .compiler_version
                    .get_or_insert(CompilerVersion { major, minor });
            }
        } else if comment.contains("com.android.tools.r8.residualsignature") {
            let signature = comment
                .split(['"', '\''])
                .find(|word| word.starts_with('('));
            self.stack.residual_signature = signature.map(Box::from);
        } else if comment.contains("com.android.tools.r8.synthesized") {
            if let Some(&frame) = self.stack.frames.last() {
                self.mapping.frames[frame as usize].is_synthesized = true;
            } else if let Some(open) = &mut self.open {
                open.class.is_synthesized |= open.is_at_header;
            }
        }
    }

    fn field(&mut self, line: &str) -> Result<(), Error> {
        self.close_stack();
        let declaration = line
            .split_once("->")
            .map(|(declaration, _)| declaration.trim());
        let Some((_, path)) = declaration.and_then(|text| text.rsplit_once(char::is_whitespace))
        else {
            return Err(Error::malformed(
                "expected a class ending in `:`, a field or a method",
            ));
        };
        if let (Some((holder, _)), Some(open)) = (path.rsplit_once('.'), &mut self.open) {
            open.class.merged.push(descriptor(holder).into());
        }
        Ok(())
    }

    fn method(&mut self, line: &str) -> Result<(), Error> {
        let line = MethodLine::parse(line).ok_or_else(|| Error::malformed(EXPECTED_METHOD))?;
        let continues_stack = !line.range.is_empty()
            && line.range == self.stack.range
            && line.new_name == self.stack.new_name;
        if !continues_stack {
            self.close_stack();
            line.range.clone_into(&mut self.stack.range);
            line.new_name.clone_into(&mut self.stack.new_name);
        }
        let frame = self.frame(line.declaration)?;
        self.stack.frames.push(frame);
        self.stack.residual_signature = None;
        Ok(())
    }

    /// The frame that a declaration in the open class stands for.
    fn frame(&mut self, declaration: &str) -> Result<u32, Error> {
        let Some(open) = &mut self.open else {
            return Err(Error::malformed(EXPECTED_METHOD));
        };
        if let Some(&frame) = self
            .qualified_frames
            .get(declaration)
            .or_else(|| open.own_frames.get(declaration))
        {
            return Ok(frame);
        }
        let method =
            JavaMethod::parse(declaration).ok_or_else(|| Error::malformed(EXPECTED_METHOD))?;
        let text: Box<str> = method.spell(&open.class.original).into();
        self.budget.charge(&text)?;
        let frames = &mut self.mapping.frames;
        let frame = *self.frames.entry(text).or_insert_with_key(|text| {
            frames.push(Frame {
                text: text.clone(),
                is_synthesized: false,
                inlined_into: None,
            });
            frames.len() as u32 - 1
        });
        let known = if method.has_holder() {
            &mut self.qualified_frames
        } else {
            &mut open.own_frames
        };
        known.insert(declaration.into(), frame);
        Ok(frame)
    }

    fn close_stack(&mut self) {
        let stack = &mut self.stack;
        let residual_signature = stack.residual_signature.take();
        let (Some(open), Some(&outermost)) = (&mut self.open, stack.frames.last()) else {
            return;
        };
        let frames = &mut self.mapping.frames;
        let source_depth = stack
            .frames
            .iter()
            .rposition(|&frame| !frames[frame as usize].is_synthesized);

        let methods = &mut open.class.methods;
        let known = open
            .methods
            .entry((outermost, stack.new_name.clone()))
            .or_insert(methods.len());
        // R8 may make several methods of one name from one original, each with its own signature.
        let is_new = methods.get(*known).is_none_or(|method| {
            residual_signature.is_some()
                && method.new_signature.is_some()
                && method.new_signature != residual_signature
        });
        if is_new {
            *known = methods.len();
            methods.push(MappedMethod {
                new_name: stack.new_name.as_str().into(),
                new_signature: None,
                outermost,
                sources: Vec::new(),
            });
        }
        let method = &mut methods[*known];
        if residual_signature.is_some() {
            method.new_signature = residual_signature;
        }
        if let Some(depth) = source_depth {
            let source = stack.frames[depth];
            if method.sources.last() != Some(&source) {
                method.sources.push(source);
            }
            for &inlined in &stack.frames[..depth] {
                frames[inlined as usize].inlined_into.get_or_insert(source);
            }
        }
        stack.frames.clear();
        stack.range.clear();
    }

    fn close_class(&mut self) {
        self.close_stack();
        let Some(OpenClass {
            new_name, class, ..
        }) = self.open.take()
        else {
            return;
        };
        match self.mapping.classes.get_mut(&new_name) {
            Some(known) => {
                known.methods.extend(class.methods);
                known.merged.extend(class.merged);
            }
            None => {
                self.mapping.classes.insert(new_name, class);
            }
        }
    }

    fn finish(mut self) -> Result<Mapping, Error> {
        self.close_class();
        let Mapping {
            classes, frames, ..
        } = &mut self.mapping;
        let mut pairs: Vec<_> = classes
            .iter()
            .map(|(new, class)| (class.original.clone(), new.clone()))
            .collect();
        // If an original is listed twice, the same line must win every time.
        pairs.sort_unstable();
        let new_names: HashMap<_, _> = pairs.into_iter().collect();

        for class in classes.values_mut() {
            for method in &mut class.methods {
                let signature = method.new_signature.get_or_insert_with(|| {
                    let original = frames[method.outermost as usize].method();
                    rename(original.signature(), |class| {
                        new_names.get(class).map(|new| &**new)
                    })
                    .into()
                });
                self.budget.charge(signature)?;
                method.sources.sort_unstable();
                method.sources.dedup();
                let holders = method
                    .sources
                    .iter()
                    .map(|&source| frames[source as usize].class());
                for holder in holders.filter(|holder| !new_names.contains_key(*holder)) {
                    self.budget.charge(holder)?;
                    class.merged.push(holder.into());
                }
            }
            class
                .methods
                .sort_by(|a, b| a.name_in_dex().cmp(&b.name_in_dex()));
            // A class with a line of its own only had a member moved out of it.
            class
                .merged
                .retain(|holder| !new_names.contains_key(holder));
            class.merged.sort_unstable();
            class.merged.dedup();
        }
        Ok(self.mapping)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mapping::model::MethodOrigin;
    use crate::names::Method;

    const TEXT: &str = r#"# compiler: R8
# compiler_version: 8.13.19
app.Cart -> a.a:
    int size -> a
    int app.Price.cents -> b
    1:2:int app.Item.price():5:6 -> a
    1:2:int total(app.Item[]):9 -> a
    3:3:int total(app.Item[]):10 -> a
    1:1:void add(long):13 -> b
      # {"id":"com.android.tools.r8.residualsignature","signature":"()V"}
    2:2:void add(long):14 -> b
    3:3:void remove(long):15 -> b
    void app.Util.moved() -> c
    1:1:void run():20:20 -> d
    1:1:void a.Cart.run():0 -> d
      # {"id":"com.android.tools.r8.synthesized"}
    2:2:void app.Item.run():30:30 -> d
    2:2:void a.Cart.run():0 -> d
    1:1:void a.Cart.m(int):0:0 -> e
      # {"id":"com.android.tools.r8.synthesized"}
app.Item -> a.b:
app.Gone -> R8$$REMOVED$$CLASS$$0:
"#;

    fn mapping() -> Mapping {
        Mapping::read(TEXT.replace('\n', "\r\n").as_bytes()).unwrap()
    }

    fn names(member: &str) -> String {
        let mapping = mapping();
        let method = format!("La/a;->{member}");
        let origin = mapping.origin(Method::parse(&method).unwrap());
        let names: Vec<_> = origin.names().iter().map(Method::to_string).collect();
        names.join(" ")
    }

    #[test]
    fn translates_each_kind_of_method() {
        assert_eq!(names("a([La/b;)I"), "Lapp/Cart;->total([Lapp/Item;)I");
        assert_eq!(
            names("a()I"),
            "Lapp/Cart;->a()I",
            "an inlined frame is no method"
        );
        assert_eq!(names("b()V"), "Lapp/Cart;->add(J)V");
        assert_eq!(names("b(J)V"), "Lapp/Cart;->remove(J)V");
        assert_eq!(names("c()V"), "Lapp/Util;->moved()V");
        assert_eq!(names("d()V"), "Lapp/Cart;->run()V Lapp/Item;->run()V");
        assert_eq!(
            names("kept(La/b;)La/a;"),
            "Lapp/Cart;->kept(Lapp/Item;)Lapp/Cart;"
        );
    }

    #[test]
    fn tells_what_r8_made_merged_inlined_and_removed() {
        let mapping = mapping();
        assert_eq!(
            mapping.origin(Method::parse("La/a;->e(I)V").unwrap()),
            MethodOrigin::Synthesized(Method::parse("Lapp/Cart;->m(I)V").unwrap())
        );
        assert!(
            mapping
                .classes_merged_into("La/a;")
                .eq(["Lapp/Price;", "Lapp/Util;"])
        );
        let inlined: Vec<_> = mapping
            .inlined_methods()
            .map(|inlined| (inlined.method, inlined.into))
            .collect();
        assert_eq!(
            inlined,
            [("Lapp/Item;->price()I", "Lapp/Cart;->total([Lapp/Item;)I")]
        );
        assert!(mapping.removed_classes().eq(["Lapp/Gone;"]));
        assert_eq!(
            mapping.compiler_version(),
            Some(CompilerVersion {
                major: 8,
                minor: 13
            })
        );
    }

    #[test]
    fn signatures_that_outgrow_the_text_are_refused() {
        let text = format!("A -> {}:\nv e(A,A,A,A) -> g\n", "b".repeat(5000));
        assert!(Mapping::read(text.as_bytes()).is_ok());
        let text = format!("{text}v f({}) -> g\n", "A,".repeat(20));
        let error = Mapping::read(text.as_bytes()).unwrap_err();
        assert!(error.to_string().contains("over the limit"), "{error}");
    }

    #[test]
    fn names_the_bad_line() {
        let error = Mapping::read(&b"a.A -> a:\n\nb.B -> b\n"[..]).unwrap_err();
        assert_eq!(error.position(), Some(pgokit_parse::Position::Line(3)));
    }
}
