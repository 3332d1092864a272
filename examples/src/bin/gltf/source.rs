//! A file's document and buffers, checked so that nothing in the `gltf` crate panics on them.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use examples::File;
use gltf::json::validation::Validate;
use gltf::{Document, Glb, buffer, image};

use crate::integers;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);
const GLB_HEADER: usize = 12;

pub struct Source<'a> {
    pub document: Document,
    buffers: Vec<Vec<u8>>,
    file: &'a File,
}

impl<'a> Source<'a> {
    pub fn open(file: &'a File) -> Result<Self> {
        let bytes = file.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&file.bytes);
        if let [b'g', b'l', b'T', b'F', _, _, _, _, a, b, c, d, ..] = *bytes {
            let claimed = u32::from_le_bytes([a, b, c, d]) as usize;
            ensure!(
                (GLB_HEADER..=bytes.len()).contains(&claimed),
                "its header claims {claimed} bytes, but it has {}",
                bytes.len()
            );
        }
        let (document, mut blob) = parse(bytes).context("it is not glTF")?;
        check(document.as_json())?;

        let mut buffers = Vec::new();
        for buffer in document.buffers() {
            let bytes = match buffer.source() {
                buffer::Source::Bin => blob.take().context("it has no URI, and the file has no binary chunk for it"),
                buffer::Source::Uri(uri) => fetch(file, uri),
            };
            let (bytes, number) = (bytes.with_context(|| format!("buffer {}", buffer.index()))?, buffer.index());
            ensure!(
                bytes.len() >= buffer.length(),
                "buffer {number} should have {} bytes, but has {}",
                buffer.length(),
                bytes.len()
            );
            buffers.push(bytes);
        }
        Ok(Self { document, buffers, file })
    }

    pub fn view(&self, view: &buffer::View) -> Result<&[u8]> {
        let (buffer, start) = (&self.buffers[view.buffer().index()], view.offset());
        buffer.get(start..start.saturating_add(view.length())).with_context(|| {
            format!(
                "buffer view {} takes {} bytes from {start}, but its buffer has {}",
                view.index(),
                view.length(),
                buffer.len()
            )
        })
    }

    /// The file of an image, whose kind its own bytes tell.
    pub fn image(&self, image: &image::Image) -> Result<Cow<'_, [u8]>> {
        let json = &self.document.as_json().images[image.index()];
        match (json.buffer_view.and_then(|view| self.document.views().nth(view.value())), &json.uri) {
            (Some(view), _) => self.view(&view).map(Cow::Borrowed),
            (None, Some(uri)) => fetch(self.file, uri).map(Cow::Owned),
            (None, None) => bail!("it has neither a URI nor a buffer view"),
        }
    }
}

/// The document, and the binary chunk of a GLB file.
fn parse(bytes: &[u8]) -> Result<(Document, Option<Vec<u8>>)> {
    let (json, blob) = if bytes.starts_with(b"glTF") {
        Glb::from_slice(bytes).map(|glb| (glb.json, glb.bin))?
    } else {
        (bytes.into(), None)
    };
    let root = serde_json::from_slice(&integers::in_digits(&json))?;
    Ok((Document::from_json_without_validation(root), blob.map(Cow::into_owned)))
}

fn check(json: &gltf::json::Root) -> Result<()> {
    ensure!(json.asset.version.starts_with("2."), "it is glTF {:?}, but only version 2 is read", json.asset.version);
    if let Some(name) = json.extensions_required.iter().find(|name| *name != "KHR_mesh_quantization") {
        bail!("it needs the extension {name:?}, which this viewer lacks. Export it without");
    }
    // The crate's own validation follows these before it checks them.
    for (number, mesh) in json.meshes.iter().enumerate() {
        let mut accessors = mesh.primitives.iter().flat_map(|primitive| primitive.attributes.values());
        if let Some(missing) = accessors.find(|accessor| accessor.value() >= json.accessors.len()) {
            bail!("mesh {number} uses accessor {}, but there are {}", missing.value(), json.accessors.len());
        }
    }
    let mut first = None;
    json.validate(json, gltf::json::Path::new, &mut |path, problem| {
        let path = path();
        // The viewer works bounds out itself, and does not mind an attribute that it does not know.
        let harmless = path.as_str().contains(".attributes[") || path.as_str().starts_with("extensionsRequired");
        if !harmless {
            first.get_or_insert_with(|| format!("{path}: {problem}"));
        }
    });
    first.map_or(Ok(()), |problem| bail!(problem))
}

/// The bytes behind a data URI, or of a file that is named from the model's folder.
fn fetch(file: &File, uri: &str) -> Result<Vec<u8>> {
    if uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:")) {
        let (_, encoded) = uri.split_once(";base64,").context("its data URI is not in base64")?;
        return BASE64.decode(encoded).context("its data URI is damaged");
    }
    let path = urlencoding::decode(uri).unwrap_or(uri.into()).replace('\\', "/");
    ensure!(
        !path.contains(':') && !path.starts_with('/'),
        "{uri:?} is not a relative path. Put the file beside the model"
    );
    (file.read_beside)(&path)
}
