//! Reads a model's folder as a model hub lays it out, and checks all that the encoder will rely on.

use std::{fmt::Display, path::Path};

use beakr_sdk::{Error, Result, files};
use rusqlite::params;
use safetensors::{Dtype, SafeTensors};

use super::{Config, Weights, pieces};
use crate::store::{Db, Json};

const MAX_LAYERS: usize = 48;
/// A word between two markers.
const LEAST_POSITIONS: usize = 3;

pub struct Model {
    name: String,
    config: Config,
    vocabulary: Vec<String>,
    /// A row for each piece of the vocabulary.
    words: Vec<u8>,
    tensors: Vec<(String, Vec<u8>)>,
}

impl Model {
    pub fn read(folder: &Path) -> Result<Self> {
        let unfit = |file: &str, why: &dyn Display| {
            Error::usage(format!("Cannot use {}: {why}.", folder.join(file).display()))
                .with_fix("name the folder of an uncased BERT sentence encoder, such as all-MiniLM-L6-v2")
        };
        let config = serde_json::from_str::<Config>(&files::read_text(folder.join("config.json"))?);
        let config = config.map_err(|cause| unfit("config.json", &cause))?;
        config.check().map_err(|why| unfit("config.json", &why))?;

        let vocabulary = files::read_text(folder.join("vocab.txt"))?;
        let vocabulary = Vec::from_iter(vocabulary.split_ascii_whitespace().map(String::from));
        check_vocabulary(&vocabulary, &config).map_err(|why| unfit("vocab.txt", &why))?;

        let bytes = files::read(folder.join("model.safetensors"))?;
        let file = SafeTensors::deserialize(&bytes).map_err(|cause| unfit("model.safetensors", &cause))?;
        let take =
            |name: &str, shape: &[usize]| weights(&file, name, shape).map_err(|why| unfit("model.safetensors", &why));
        let words = take("embeddings.word_embeddings.weight", &[config.vocab_size, config.hidden_size])?;
        let tensors = config.tensors().into_iter().map(|(name, shape)| take(&name, &shape).map(|bytes| (name, bytes)));
        let tensors = tensors.collect::<Result<_>>()?;

        let whole = folder.canonicalize().map_err(|cause| Error::io("read", folder, cause))?;
        let name = whole.file_name().unwrap_or_default().to_string_lossy().into();
        Ok(Self { name, config, vocabulary, words, tensors })
    }

    pub fn store(&self, db: &Db) -> crate::Result<()> {
        db.run("INSERT INTO model VALUES (?, ?)", params![self.name, Json(&self.config)])?;
        for (name, bytes) in &self.tensors {
            db.run("INSERT INTO model_tensors VALUES (?, ?)", params![name, bytes])?;
        }
        for (piece, bytes) in self.vocabulary.iter().zip(self.words.chunks(2 * self.config.hidden_size)) {
            db.run("INSERT OR REPLACE INTO model_pieces VALUES (?, ?)", params![piece, bytes])?;
        }
        Ok(())
    }
}

impl Config {
    fn check(&self) -> Result<(), String> {
        let rules = [
            (self.hidden_act == "gelu", "hidden_act must be \"gelu\"".into()),
            (self.hidden_size.min(self.intermediate_size).min(self.type_vocab_size) > 0, "a size is 0".into()),
            (self.hidden_size.is_multiple_of(self.num_attention_heads), "the heads do not divide hidden_size".into()),
            (self.num_hidden_layers <= MAX_LAYERS, format!("it has more than {MAX_LAYERS} layers")),
            (self.max_position_embeddings >= LEAST_POSITIONS, "max_position_embeddings is too small".into()),
        ];
        rules.into_iter().try_for_each(|(holds, why)| if holds { Ok(()) } else { Err(why) })
    }

    /// The name and shape of each tensor that the encoder reads whole.
    fn tensors(&self) -> Vec<(String, Vec<usize>)> {
        let (width, inner) = (self.hidden_size, self.intermediate_size);
        let mut parts = vec![("embeddings.LayerNorm".to_owned(), vec![width])];
        for layer in 0..self.num_hidden_layers {
            let of_layer = [
                ("attention.self.query", vec![width, width]),
                ("attention.self.key", vec![width, width]),
                ("attention.self.value", vec![width, width]),
                ("attention.output.dense", vec![width, width]),
                ("attention.output.LayerNorm", vec![width]),
                ("intermediate.dense", vec![inner, width]),
                ("output.dense", vec![width, inner]),
                ("output.LayerNorm", vec![width]),
            ];
            parts.extend(of_layer.map(|(part, shape)| (format!("encoder.layer.{layer}.{part}"), shape)));
        }
        let mut tensors = vec![
            ("embeddings.position_embeddings.weight".into(), vec![self.max_position_embeddings, width]),
            ("embeddings.token_type_embeddings.weight".into(), vec![self.type_vocab_size, width]),
        ];
        for (part, shape) in parts {
            tensors.extend([(format!("{part}.bias"), vec![shape[0]]), (format!("{part}.weight"), shape)]);
        }
        tensors
    }
}

fn check_vocabulary(vocabulary: &[String], config: &Config) -> Result<(), String> {
    let (lines, wanted) = (vocabulary.len(), config.vocab_size);
    if lines != wanted {
        return Err(format!("it has {lines} lines where config.json says {wanted}"));
    }
    let missing = pieces::MARKERS.iter().find(|marker| vocabulary.iter().all(|piece| piece != *marker));
    missing.map_or(Ok(()), |marker| Err(format!("it lacks {marker}")))
}

fn weights(file: &SafeTensors<'_>, name: &str, shape: &[usize]) -> Result<Vec<u8>, String> {
    let tensor = file.tensor(name).map_err(|_| format!("it lacks {name}"))?;
    if tensor.dtype() != Dtype::F32 || tensor.shape() != shape {
        return Err(format!("{name} is {} {:?}, not F32 {shape:?}", tensor.dtype(), tensor.shape()));
    }
    let numbers = tensor.data().as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes));
    if !numbers.clone().all(f32::is_finite) {
        return Err(format!("{name} holds a value that is not a number"));
    }
    Ok(numbers.flat_map(Weights::stored).collect())
}
