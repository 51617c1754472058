//! Values and annotations.

use dexlathe_dex::{Annotation, AnnotationItem, Value};

use super::{Writer, floats};
use crate::syntax::VISIBILITIES;

impl Writer<'_> {
    pub(super) fn value(&mut self, value: &Value) {
        match *value {
            Value::Byte(value) => _ = self.out.signed(value.into()).put("t"),
            Value::Short(value) => _ = self.out.signed(value.into()).put("s"),
            Value::Int(value) => _ = self.out.signed(value.into()),
            Value::Long(value) => _ = self.out.signed(value).put("L"),
            Value::Float(value) => _ = self.out.put(floats::java_text(value)).put("f"),
            Value::Double(value) => _ = self.out.put(floats::java_text(value)),
            Value::Boolean(value) => _ = self.out.put(if value { "true" } else { "false" }),
            Value::Null => _ = self.out.put("null"),
            Value::Char(unit) => {
                self.out.put("'").escaped(unit);
                self.out.put("'");
            }
            Value::Enum(field) => {
                self.out.put(".enum ");
                self.reference(field.into());
            }
            Value::Array(ref values) => self.array(values),
            Value::Annotation(ref annotation) => {
                self.out.put(".subannotation ");
                self.annotation(annotation);
                self.out.line(".end subannotation");
            }
            _ => value.for_each_reference(&mut |only| self.reference(only)),
        }
    }

    fn array(&mut self, values: &[Value]) {
        if values.is_empty() {
            self.out.put("{}");
            return;
        }
        self.out.depth += 1;
        for (position, value) in values.iter().enumerate() {
            self.out.put(if position == 0 { "{\n" } else { ",\n" }).line("");
            self.value(value);
        }
        self.out.depth -= 1;
        self.out.put("\n").line("}");
    }

    /// Writes the type, then a line for each element.
    fn annotation(&mut self, annotation: &Annotation) {
        self.named_reference(annotation.ty.into());
        self.out.end();
        self.out.depth += 1;
        for (name, value) in &annotation.elements {
            self.out.line("");
            self.name(self.pools.string(*name));
            self.out.put(" = ");
            self.value(value);
            self.out.end();
        }
        self.out.depth -= 1;
    }

    pub(super) fn annotations(&mut self, items: &[AnnotationItem]) {
        for (position, item) in items.iter().enumerate() {
            let visibility = VISIBILITIES.get(usize::from(item.visibility.0)).unwrap_or(&"unknown");
            self.out.put(if position == 0 { "" } else { "\n" }).line(".annotation ").put(visibility).put(" ");
            self.annotation(&item.annotation);
            self.out.line(".end annotation").end();
        }
    }

    /// Writes the annotations of a field or a parameter, if it has any, and then the directive `end`.
    pub(super) fn inner_annotations(&mut self, items: &[AnnotationItem], end: &str) {
        if !items.is_empty() {
            self.out.depth += 1;
            self.annotations(items);
            self.out.depth -= 1;
            self.out.line(end).end();
        }
    }
}
