//! Checks a model's weights against what it declares, and brings them into the form that an encoder reads.

use std::{collections::BTreeMap, path::Path};

use safetensors::{Dtype, SafeTensors};

use crate::{
    bert::Bert,
    config::{Config, Task},
    encoder::Encoder,
    folder::{Description, LoadError},
    layer,
    tokenizer::CHARACTER_MAP,
    vectors,
    weights::{Result, Weights, from_bf16, to_bf16},
};

const WEIGHTS: &str = "model.safetensors";
const MAX_MIB: u64 = 2048;
/// A layer with this many inputs is quantized. In a narrower one, the errors of rounding would not even out.
const WIDE: usize = 64;
/// Queries and passages that have nothing to do with each other.
const UNRELATED: [[&str; 2]; 4] = [
    ["when does the lease end?", "Knead the dough until it is smooth."],
    ["how do I reset a password", "The river floods the valley every spring."],
    ["who won the match", "Invoices are due within thirty days."],
    ["symptoms of measles", "The server restarts after each update."],
];
/// Above this cosine between them, as with E5's 0.7, a bland passage would be near every query.
const CROWDED: f64 = 0.3;
/// A model that finds even those this near knows none of their words.
const MAX_UNRELATED: f64 = 0.95;

/// A model in the form to store.
pub struct Model {
    /// The name of its folder.
    pub name: String,
    /// All that is not in its tables.
    pub config: Config,
    /// Its layers, and SentencePiece's rules for normalising, by name.
    pub tensors: Table,
    /// A row for each token of its vocabulary.
    pub tokens: Table,
}

type Table = BTreeMap<String, Vec<u8>>;

impl Weights for &(Table, Table) {
    fn tensor(&self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.0.get(name).cloned())
    }

    fn token(&self, token: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.1.get(token).cloned())
    }
}

impl Model {
    /// `folder` holds a model as the transformers or sentence-transformers library saves one.
    pub fn read(folder: &Path) -> Result<Self, LoadError> {
        let Description { folder, config, vocabulary, character_map } = Description::read(folder)?;
        let bytes = folder.bytes(WEIGHTS, MAX_MIB)?;
        let file = SafeTensors::deserialize(&bytes).map_err(|cause| folder.unfit(WEIGHTS, cause))?;
        let take = |name: &str, shape: &[usize]| weights(&file, name, shape).map_err(|why| folder.unfit(WEIGHTS, why));
        let halved = |numbers: &[f32]| numbers.iter().copied().flat_map(to_bf16).collect::<Vec<_>>();

        let mut tokens = Table::new();
        let rows = take("embeddings.word_embeddings.weight", &[config.vocab_size, config.hidden_size])?;
        for ((token, score), row) in vocabulary.into_iter().zip(rows.chunks(config.hidden_size)) {
            tokens.insert(token, [halved(row), score.into_iter().flat_map(f32::to_le_bytes).collect()].concat());
        }
        let mut tensors = Table::from_iter(character_map.map(|map| (CHARACTER_MAP.into(), map)));
        for (name, shape) in config.tensors() {
            let numbers = take(&name, &shape)?;
            match shape[..] {
                [outputs, inputs] if inputs >= WIDE && name.starts_with("encoder") => {
                    let (bytes, scales) = layer::quantize(&numbers, outputs, |scale| from_bf16(&to_bf16(scale)).sum());
                    tensors.insert(format!("{name}.steps"), halved(&scales));
                    tensors.insert(name, bytes.into_iter().map(i8::cast_unsigned).collect());
                }
                _ => _ = tensors.insert(name, halved(&numbers)),
            }
        }
        let tables = (tensors, tokens);
        let config = match config.task() {
            Task::Embed => calibrated(Encoder(Bert { config, weights: Box::new(&tables) }))
                .map_err(|cause| folder.unfit(WEIGHTS, cause))?,
            Task::Rerank | Task::Read => config,
        };
        Ok(Self { name: folder.name(), config, tensors: tables.0, tokens: tables.1 })
    }
}

/// Measures how similar the model finds texts that have nothing in common.
fn calibrated(mut encoder: Encoder<'_>) -> Result<Config> {
    let centroid = |prefix: &str, side: usize| -> Result<Vec<f32>> {
        let all = encoder.encode(prefix, &UNRELATED.map(|pair| pair[side]))?;
        Ok((0..all[0].len()).map(|at| all.iter().map(|vector| vector[at]).sum::<f32>() / all.len() as f32).collect())
    };
    let usage = &encoder.0.config.usage;
    let centroids = [centroid(&usage.query_prefix, 0)?, centroid(&usage.passage_prefix, 1)?];
    let usual = vectors::dot(&centroids[0], &centroids[1]);
    if (0.0..MAX_UNRELATED).contains(&usual) {
        encoder.0.config.usage.unrelated = usual;
        encoder.0.config.usage.centroids = (usual > CROWDED).then_some(centroids);
    }
    Ok(encoder.0.config)
}

impl Config {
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
        let head = match self.task() {
            Task::Embed => &[][..],
            Task::Rerank => &[("pooler.dense", width), ("classifier", 1)],
            Task::Read => &[("qa_outputs", 2)],
        };
        parts.extend(head.iter().map(|(part, outputs)| ((*part).into(), vec![*outputs, width])));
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

fn weights(file: &SafeTensors<'_>, name: &str, shape: &[usize]) -> Result<Vec<f32>, String> {
    let tensor = ["", "bert.", "roberta."].iter().find_map(|within| file.tensor(&format!("{within}{name}")).ok());
    let tensor = tensor.ok_or_else(|| format!("it lacks {name}"))?;
    let numbers: Vec<_> = match tensor.dtype() {
        Dtype::F32 if tensor.shape() == shape => {
            tensor.data().as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect()
        }
        Dtype::BF16 if tensor.shape() == shape => from_bf16(tensor.data()).collect(),
        other => return Err(format!("{name} is {other} {:?}, not F32 {shape:?}", tensor.shape())),
    };
    if numbers.iter().all(|number| number.is_finite()) {
        Ok(numbers)
    } else {
        Err(format!("{name} holds a value that is not a number"))
    }
}
