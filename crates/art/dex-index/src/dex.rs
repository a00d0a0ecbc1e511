//! One DEX file, and looking things up in it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use crate::code::{self, Call, CallKind};
use crate::error::Error;
use crate::header::{Header, cursor_at};
use crate::limits::Limits;
use crate::names::Method;
use crate::tables::{ClassDef, Definition, Span, Tables};

const ACC_NATIVE: u32 = 0x100;

/// The tables of a DEX file.
#[derive(Debug)]
pub struct Dex {
    /// The whole file, which the DEX files of a container share.
    bytes: Arc<Vec<u8>>,
    tables: Tables,
    index: OnceLock<Index>,
}

/// What searches need. It is built by the first one.
#[derive(Debug)]
struct Index {
    /// Type ids, sorted by descriptor.
    types: Vec<u16>,
    /// Method ids, sorted by class, name and signature.
    methods: Vec<u32>,
    class_of_type: HashMap<u16, usize>,
    definition_of_method: HashMap<u32, usize>,
}

impl Dex {
    /// Reads and checks each DEX file in `bytes`. The size of their names is taken from
    /// `name_allowance`, which the DEX files of an app share.
    pub(crate) fn parse_all(
        bytes: Vec<u8>,
        limits: &Limits,
        name_allowance: &mut usize,
    ) -> Result<Vec<Self>, Error> {
        if bytes.len() > limits.dex_bytes {
            return Err(Error::limit("the DEX file", limits.dex_bytes));
        }
        let by_ratio = bytes.len().saturating_mul(limits.name_ratio);
        let mut own_allowance = by_ratio.min(limits.app_bytes).min(*name_allowance);
        let bytes = Arc::new(bytes);
        let mut dexes = Vec::new();
        let mut next_header = Some(0);
        while let Some(start) = next_header {
            let header = Header::read(&bytes, start)?;
            let tables = Tables::read(&bytes, &header, own_allowance)?;
            own_allowance -= tables.name_bytes;
            *name_allowance -= tables.name_bytes;
            next_header = header.next;
            dexes.push(Self {
                bytes: Arc::clone(&bytes),
                tables,
                index: OnceLock::new(),
            });
        }
        Ok(dexes)
    }

    pub(crate) fn mapping_id(&self) -> Option<&str> {
        self.tables.mapping_id.as_deref()
    }

    /// The size of the file, or of the whole container that it is in.
    pub fn file_size(&self) -> usize {
        self.bytes.len()
    }

    /// The Adler-32 that the header states.
    pub fn header_checksum(&self) -> u32 {
        self.tables.header_checksum
    }

    /// The number of type ids.
    pub fn type_count(&self) -> u32 {
        self.tables.types.len() as u32
    }

    /// The number of method ids: the methods that the file defines or calls.
    pub fn method_count(&self) -> u32 {
        self.tables.methods.len() as u32
    }

    /// The descriptor of a type id, such as `La/B;`.
    pub fn type_descriptor(&self, index: u16) -> Option<&str> {
        self.tables
            .types
            .get(usize::from(index))
            .map(|span| self.text(span))
    }

    /// The name of a method id.
    pub fn method(&self, index: u32) -> Option<Method<'_>> {
        (index < self.method_count()).then(|| self.known_method(index))
    }

    /// The classes that the file defines, in the order of their definitions.
    pub fn classes(&self) -> impl ExactSizeIterator<Item = Class<'_>> {
        self.tables.classes.iter().map(|definition| Class {
            dex: self,
            definition,
        })
    }

    /// The class at a position among the definitions.
    pub fn class(&self, position: usize) -> Option<Class<'_>> {
        self.tables.classes.get(position).map(|definition| Class {
            dex: self,
            definition,
        })
    }

    /// The type id with this descriptor.
    pub fn find_type(&self, descriptor: &str) -> Option<u16> {
        let types = &self.index().types;
        types
            .binary_search_by_key(&Some(descriptor), |&index| self.type_descriptor(index))
            .ok()
            .map(|at| types[at])
    }

    /// The definition of a type id, if the file has it.
    pub fn find_class(&self, type_index: u16) -> Option<Class<'_>> {
        self.class(*self.index().class_of_type.get(&type_index)?)
    }

    /// The method id with this class, name and signature, such as `(IJ)V`.
    pub fn find_method(&self, class: u16, name: &str, signature: &str) -> Option<u32> {
        let methods = &self.index().methods;
        methods
            .binary_search_by_key(&(class, name, signature), |&index| self.method_parts(index))
            .ok()
            .map(|at| methods[at])
    }

    /// The definition of a method id, if the file has it.
    pub fn find_definition(&self, method: u32) -> Option<DefinedMethod<'_>> {
        let definition =
            &self.tables.definitions[*self.index().definition_of_method.get(&method)?];
        Some(DefinedMethod {
            dex: self,
            definition,
        })
    }

    fn text(&self, span: &Span) -> &str {
        &self.tables.text[span.clone()]
    }

    fn method_parts(&self, index: u32) -> (u16, &str, &str) {
        let id = &self.tables.methods[index as usize];
        (
            id.class,
            self.text(&id.name),
            self.text(&self.tables.signatures[usize::from(id.proto)]),
        )
    }

    fn known_method(&self, index: u32) -> Method<'_> {
        let (class, name, signature) = self.method_parts(index);
        Method {
            class: self.text(&self.tables.types[usize::from(class)]).into(),
            name,
            signature: signature.into(),
        }
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            // The file is sorted already, but by UTF-16 units, and only if its maker took care.
            let mut types: Vec<_> = (0..self.type_count()).map(|index| index as u16).collect();
            types.sort_by_key(|&index| self.type_descriptor(index));
            let mut methods: Vec<_> = (0..self.method_count()).collect();
            methods.sort_by_key(|&index| self.method_parts(index));
            let classes = self.tables.classes.iter();
            let definitions = self.tables.definitions.iter();
            Index {
                types,
                methods,
                class_of_type: classes
                    .enumerate()
                    .rev()
                    .map(|(at, class)| (class.type_index, at))
                    .collect(),
                definition_of_method: definitions
                    .enumerate()
                    .map(|(at, method)| (method.index, at))
                    .collect(),
            }
        })
    }
}

/// A class that a DEX file defines.
#[derive(Clone, Copy, Debug)]
pub struct Class<'a> {
    dex: &'a Dex,
    definition: &'a ClassDef,
}

impl<'a> Class<'a> {
    /// Its type id.
    pub fn type_index(self) -> u16 {
        self.definition.type_index
    }

    /// Its descriptor, such as `La/B;`.
    pub fn descriptor(self) -> &'a str {
        self.dex
            .type_descriptor(self.type_index())
            .unwrap_or_default()
    }

    /// Its superclass, if the same file defines that.
    pub fn superclass(self) -> Option<Self> {
        self.dex.find_class(self.definition.superclass?)
    }

    /// The descriptors of its superclass and its interfaces, wherever they are defined. A damaged
    /// list ends early.
    pub fn supertypes(self) -> Vec<&'a str> {
        /// As in a class file.
        const MAX_INTERFACES: u32 = u16::MAX as u32;
        let mut indices = Vec::from_iter(self.definition.superclass);
        if self.definition.interfaces != 0
            && let Ok(mut list) = cursor_at(&self.dex.bytes, self.definition.interfaces)
            && let Ok(count) = list.u32()
        {
            indices.extend((0..count.min(MAX_INTERFACES)).map_while(|_| list.u16().ok()));
        }
        indices
            .into_iter()
            .map_while(|index| self.dex.type_descriptor(index))
            .collect()
    }

    /// Whether it has a static field that is not final.
    pub fn has_mutable_statics(self) -> bool {
        self.definition.has_mutable_statics
    }

    /// Where the list of its fields and methods is in the file. It is empty if there are none.
    pub fn data_extent(self) -> Range<u32> {
        self.definition.data.clone()
    }

    /// The methods that it declares, abstract and native ones too.
    pub fn methods(self) -> impl ExactSizeIterator<Item = DefinedMethod<'a>> {
        let definitions = &self.dex.tables.definitions[self.definition.methods.clone()];
        definitions.iter().map(move |definition| DefinedMethod {
            dex: self.dex,
            definition,
        })
    }
}

/// A method that a DEX file defines.
#[derive(Clone, Copy, Debug)]
pub struct DefinedMethod<'a> {
    dex: &'a Dex,
    definition: &'a Definition,
}

impl<'a> DefinedMethod<'a> {
    /// Its method id.
    pub fn index(self) -> u32 {
        self.definition.index
    }

    /// Its class, name and signature.
    pub fn name(self) -> Method<'a> {
        self.dex.known_method(self.index())
    }

    /// Whether it has bytecode, being neither abstract nor native.
    pub fn has_code(self) -> bool {
        self.definition.code != 0
    }

    /// Whether it is declared `native`.
    pub fn is_native(self) -> bool {
        self.definition.access & ACC_NATIVE != 0
    }

    /// Where its bytecode is in the file, if it has any.
    pub fn code_extent(self) -> Option<Range<u32>> {
        if !self.has_code() {
            return None;
        }
        code::extent(&self.dex.bytes, self.definition.code)
    }

    /// Its calls, in order. Damaged bytecode ends the list.
    pub fn calls(self) -> Vec<Call> {
        if !self.has_code() {
            return Vec::new();
        }
        code::calls(&self.dex.bytes, self.definition.code)
    }

    /// Those of its [`calls`](Self::calls) that have inline caches.
    pub fn virtual_calls(self) -> Vec<Call> {
        let mut calls = self.calls();
        calls.retain(|call| call.kind == CallKind::Virtual);
        calls
    }
}
