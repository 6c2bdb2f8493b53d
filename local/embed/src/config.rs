//! What is kept of a model's description. Where a stored model lacks a field, it is an uncased BERT.

use serde::{Deserialize, Serialize};

/// What is read of a model's `config.json`, and how the model is to be used.
#[derive(Serialize, Deserialize)]
pub struct Config {
    pub(crate) hidden_act: String,
    pub(crate) hidden_size: usize,
    pub(crate) intermediate_size: usize,
    pub(crate) layer_norm_eps: f32,
    pub(crate) max_position_embeddings: usize,
    #[serde(default)]
    pub(crate) model_type: Family,
    pub(crate) num_attention_heads: usize,
    pub(crate) num_hidden_layers: usize,
    pub(crate) type_vocab_size: usize,
    pub(crate) vocab_size: usize,
    #[serde(default)]
    pub(crate) usage: Usage,
}

impl Config {
    /// What the model is for.
    pub fn task(&self) -> Task {
        self.usage.task
    }

    /// RoBERTa keeps its first two positions for padding.
    pub(crate) fn first_position(&self) -> usize {
        if self.model_type == Family::Roberta { 2 } else { 0 }
    }

    pub(crate) fn positions(&self) -> usize {
        self.max_position_embeddings.saturating_sub(self.first_position())
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    #[default]
    Bert,
    Roberta,
}

/// What a model was trained to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Task {
    /// See [`Encoder`](crate::Encoder).
    Embed,
    /// See [`Reranker`](crate::Reranker).
    Rerank,
    /// See [`Reader`](crate::Reader).
    Read,
}

impl Task {
    /// A word of each text that it reads, and the special tokens around them.
    pub(crate) fn least_positions(self) -> usize {
        if self == Self::Embed { 3 } else { 6 }
    }
}

/// A field that is renamed keeps the name under which it is stored.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub task: Task,
    pub pooling: Pooling,
    /// The rest of a longer text is found by its keywords alone.
    #[serde(rename = "max_pieces")]
    pub max_tokens: usize,
    #[serde(rename = "question_prefix")]
    pub query_prefix: String,
    pub passage_prefix: String,
    pub lower_case: bool,
    #[serde(rename = "cutting")]
    pub tokenization: Tokenization,
    /// The tokens that start and end a text, and the one for what is unknown.
    #[serde(rename = "markers")]
    pub special_tokens: [String; 3],
    /// The cosine that it gives to texts that have nothing in common.
    pub unrelated: f64,
    /// For a model that puts all texts near each other, what its queries and its passages have in common.
    #[serde(rename = "centres")]
    pub centroids: Option<[Vec<f32>; 2]>,
}

/// How the rows of a text become one vector.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Pooling {
    Mean,
    First,
    Max,
}

/// How text is cut into tokens.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Tokenization {
    WordPiece {
        strip_accents: bool,
        #[serde(rename = "chinese_apart")]
        split_chinese: bool,
    },
    /// SentencePiece's way. The score of an unknown character goes with it.
    Unigram { unknown: f32, longest: usize },
    /// GPT-2's byte-level BPE. A token's score says how early it was merged.
    BytePairs,
}

impl Default for Usage {
    fn default() -> Self {
        Self {
            task: Task::Embed,
            pooling: Pooling::Mean,
            max_tokens: 256,
            query_prefix: String::new(),
            passage_prefix: String::new(),
            lower_case: true,
            tokenization: Tokenization::WordPiece { strip_accents: true, split_chinese: true },
            special_tokens: ["[CLS]", "[SEP]", "[UNK]"].map(String::from),
            unrelated: 0.0,
            centroids: None,
        }
    }
}
