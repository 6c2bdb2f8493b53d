//! Reads what a model's folder declares, and refuses by name whatever cannot be honoured.

use std::{
    collections::HashMap,
    fmt::Display,
    fs, io,
    path::{Path, PathBuf},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::Value;

use crate::config::{Config, Family, Pooling, Task, Tokenization, Usage};

pub type Result<T, E = LoadError> = std::result::Result<T, E>;

const MAX_TEXT_MIB: u64 = 128;
const MAX_LAYERS: usize = 48;
/// SentencePiece scores an unknown character this far below its rarest token.
const UNKNOWN_PENALTY: f32 = 10.0;

/// All of a model but its weights.
pub struct Description {
    pub folder: Folder,
    pub config: Config,
    /// Each token in the order of its row, with its score if it has one.
    pub vocabulary: Vec<(String, Option<f32>)>,
    /// SentencePiece's rules for normalising text.
    pub character_map: Option<Vec<u8>>,
}

/// Why a folder holds no usable model, with the file that is at fault.
#[derive(Debug)]
pub enum LoadError {
    /// The file cannot be read.
    Io(PathBuf, io::Error),
    /// What is wrong with it, or is not supported.
    Unfit(PathBuf, String),
}

/// Whether the encoder can honour all that the model in `folder` declares. Its weights need not be there yet.
pub fn check(folder: &Path) -> Result<()> {
    Description::read(folder).map(drop)
}

pub struct Folder(PathBuf);

impl Folder {
    pub fn unfit(&self, file: &str, why: impl Display) -> LoadError {
        LoadError::Unfit(self.0.join(file), why.to_string())
    }

    pub fn name(&self) -> String {
        self.0.canonicalize().unwrap_or_default().file_name().unwrap_or_default().to_string_lossy().into()
    }

    pub fn bytes(&self, file: &str, most_mib: u64) -> Result<Vec<u8>> {
        let path = self.0.join(file);
        if fs::metadata(&path).is_ok_and(|file| file.len() > most_mib << 20) {
            return Err(self.unfit(file, format!("it is larger than {most_mib} MiB")));
        }
        fs::read(&path).map_err(|cause| LoadError::Io(path, cause))
    }

    fn text(&self, file: &str) -> Result<String> {
        match encoding_rs::UTF_8.decode(&self.bytes(file, MAX_TEXT_MIB)?) {
            (text, _, false) => Ok(text.into()),
            _ => Err(self.unfit(file, "it is not UTF-8 text")),
        }
    }

    /// Null if there is no such file. Only `config.json` must be there.
    fn json(&self, file: &str) -> Result<Value> {
        if file != "config.json" && !self.0.join(file).exists() {
            return Ok(Value::Null);
        }
        serde_json::from_str(&self.text(file)?).map_err(|cause| self.unfit(file, cause))
    }
}

impl Description {
    pub fn read(folder: &Path) -> Result<Self> {
        let folder = Folder(folder.into());
        let general = folder.json("config.json")?;
        let config = architecture(&general).map_err(|why| folder.unfit("config.json", why))?;
        let mut description = Self { folder, config, vocabulary: Vec::new(), character_map: None };
        if description.config.task() == Task::Embed {
            description.read_prefixes(&general)?;
            description.read_pooling()?;
        }
        description.read_tokenizer()?;
        Ok(description)
    }

    fn read_prefixes(&mut self, general: &Value) -> Result<()> {
        let settings = self.folder.json("config_sentence_transformers.json")?;
        if let Some(measure) = settings["similarity_fn_name"].as_str().filter(|measure| *measure != "cosine") {
            let normalised = self.folder.json("modules.json")?.to_string().contains("Normalize");
            if !normalised || measure == "manhattan" {
                return Err(self
                    .folder
                    .unfit("config_sentence_transformers.json", format!("it compares by {measure}, not by cosine")));
            }
        }
        let prompt = |names: &[&str]| {
            let mut prompts = names.iter().copied().chain(settings["default_prompt_name"].as_str());
            prompts.find_map(|name| settings["prompts"][name].as_str().filter(|prompt| !prompt.is_empty()))
        };
        // The E5 models need their prefixes, and say so only in their README.
        let names = format!("{} {}", self.folder.name(), general["_name_or_path"]).to_lowercase();
        let readme = self.folder.text("README.md").unwrap_or_default();
        let e5 = names.split(|c: char| !c.is_alphanumeric()).any(|word| word == "e5")
            || ["\"query: \"", "\"passage: \""].iter().all(|prefix| readme.contains(prefix));
        let prefixes = match [prompt(&["query"]), prompt(&["document", "passage", "corpus"])] {
            [None, None] if e5 => ["query: ", "passage: "],
            given => given.map(Option::unwrap_or_default),
        };
        [self.config.usage.query_prefix, self.config.usage.passage_prefix] = prefixes.map(String::from);
        Ok(())
    }

    fn read_pooling(&mut self) -> Result<()> {
        let (modules, mut file) = (self.folder.json("modules.json")?, None);
        for module in modules.as_array().into_iter().flatten() {
            match module["type"].as_str().unwrap_or_default().rsplit('.').next().unwrap_or_default() {
                "Transformer" | "Normalize" => {}
                "Pooling" => file = Some(format!("{}/config.json", module["path"].as_str().unwrap_or_default())),
                other => return Err(self.folder.unfit("modules.json", format!("the module {other} is not supported"))),
            }
        }
        let (named, file) = (file.is_some(), file.unwrap_or("1_Pooling/config.json".into()));
        let Value::Object(settings) = self.folder.json(&file)? else {
            return if named {
                Err(self.folder.unfit(&file, "modules.json names it, and it is missing"))
            } else {
                Ok(())
            };
        };
        let switched =
            settings.iter().filter(|(_, on)| **on == true).filter_map(|(key, _)| key.strip_prefix("pooling_mode_"));
        let modes: Vec<_> = switched.chain(settings.get("pooling_mode").and_then(Value::as_str)).collect();
        let usage = &mut self.config.usage;
        usage.pooling = match modes[..] {
            // The vector is scaled to length 1, so it is all one what the sum is divided by.
            ["mean" | "mean_tokens" | "mean_sqrt_len_tokens"] => Pooling::Mean,
            ["cls" | "cls_token"] => Pooling::First,
            ["max" | "max_tokens"] => Pooling::Max,
            _ => return Err(self.folder.unfit(&file, format!("pooling by {modes:?} is not supported"))),
        };
        let prefixed = !usage.query_prefix.is_empty() || !usage.passage_prefix.is_empty();
        if prefixed && settings.get("include_prompt").is_some_and(|included| *included == false) {
            return Err(self.folder.unfit(&file, "include_prompt: false is not supported"));
        }
        Ok(())
    }

    fn read_tokenizer(&mut self) -> Result<()> {
        let [whole, settings, outer] =
            ["tokenizer.json", "tokenizer_config.json", "sentence_bert_config.json"].map(|file| self.folder.json(file));
        let (whole, settings, outer) = (whole?, settings?, outer?);
        let file = if whole.is_null() { "vocab.txt" } else { "tokenizer.json" };
        match whole["model"]["type"].as_str() {
            _ if whole.is_null() => {
                let tokens = self.folder.text(file)?;
                self.vocabulary = tokens.split_ascii_whitespace().map(|token| (token.into(), None)).collect();
                self.word_piece(&settings, &Value::Null);
            }
            Some("WordPiece") | None
                if whole["normalizer"]["type"] == "BertNormalizer"
                    && whole["pre_tokenizer"]["type"] == "BertPreTokenizer" =>
            {
                let is_marked = whole["model"]["continuing_subword_prefix"].as_str().is_none_or(|mark| mark == "##");
                let tokens = numbered(&whole).filter(|_| is_marked);
                let tokens = tokens
                    .ok_or_else(|| self.folder.unfit(file, "its tokens are not numbered and marked as BERT's are"))?;
                self.vocabulary = tokens.into_iter().map(|token| (token, None)).collect();
                self.word_piece(&settings, &whole["normalizer"]);
            }
            Some("Unigram") => self.unigram(&whole).map_err(|why| self.folder.unfit(file, why))?,
            Some("BPE")
                if whole["normalizer"].is_null()
                    && whole["pre_tokenizer"]["type"] == "ByteLevel"
                    && whole["pre_tokenizer"]["add_prefix_space"] == false =>
            {
                self.byte_pairs(&whole).ok_or_else(|| self.folder.unfit(file, "its tokens or merges are damaged"))?;
            }
            other => {
                return Err(self
                    .folder
                    .unfit(file, format!("this {} tokenizer is not supported", other.unwrap_or("kind of"))));
            }
        }
        let positions = self.config.positions();
        let Config { usage, vocab_size, .. } = &mut self.config;
        usage.lower_case |= outer["do_lower_case"] == true;
        let length = outer["max_seq_length"].as_u64().or(settings["model_max_length"].as_u64());
        usage.max_tokens =
            length.map_or(usage.max_tokens, |length| length as usize).clamp(usage.task.least_positions(), positions);
        for (token, key) in usage.special_tokens.iter_mut().zip(["cls_token", "sep_token", "unk_token"]) {
            *token = settings[key].as_str().or(settings[key]["content"].as_str()).unwrap_or(token).into();
        }
        // A model may have spare rows, but in a plain list a missing line would shift all that follow.
        let tokens = self.vocabulary.len();
        if tokens > *vocab_size || (tokens < *vocab_size && whole.is_null()) {
            return Err(self.folder.unfit(file, format!("it has {tokens} lines where config.json says {vocab_size}")));
        }
        let missing =
            usage.special_tokens.iter().find(|special| self.vocabulary.iter().all(|(token, _)| token != *special));
        missing.map_or(Ok(()), |token| Err(self.folder.unfit(file, format!("it lacks {token}"))))
    }

    /// Hugging Face's loader lets `settings` override the `normalizer` too.
    fn word_piece(&mut self, settings: &Value, normalizer: &Value) {
        let switch = |own: &str, other: &str| settings[own].as_bool().or(normalizer[other].as_bool());
        let usage = &mut self.config.usage;
        usage.lower_case = switch("do_lower_case", "lowercase").unwrap_or(true);
        usage.tokenization = Tokenization::WordPiece {
            strip_accents: switch("strip_accents", "strip_accents").unwrap_or(usage.lower_case),
            split_chinese: switch("tokenize_chinese_chars", "handle_chinese_chars").unwrap_or(true),
        };
    }

    fn byte_pairs(&mut self, whole: &Value) -> Option<()> {
        // A merge is written as `a b`, or as a list of the two.
        let token = |merge: &Value| match merge {
            Value::String(both) => Some(both.replacen(' ', "", 1)),
            _ => Some([merge[0].as_str()?, merge[1].as_str()?].concat()),
        };
        let merges = whole["model"]["merges"].as_array()?.iter().enumerate().rev();
        let ranks: HashMap<_, _> = merges.map(|(rank, merge)| Some((token(merge)?, rank))).collect::<Option<_>>()?;
        let scored = |token: String| {
            let score = ranks.get(&token).map_or(f32::MIN, |rank| -(*rank as f32));
            (token, Some(score))
        };
        self.vocabulary = numbered(whole)?.into_iter().map(scored).collect();
        let usage = &mut self.config.usage;
        (usage.lower_case, usage.special_tokens) = (false, ["<s>", "</s>", "<unk>"].map(String::from));
        usage.tokenization = Tokenization::BytePairs;
        Some(())
    }

    fn unigram(&mut self, whole: &Value) -> Result<(), String> {
        let steps = |stage: &str, list: &str| {
            whole[stage][list].as_array().map_or(vec![&whole[stage]], |steps| steps.iter().collect())
        };
        let usage = &mut self.config.usage;
        (usage.lower_case, usage.special_tokens) = (false, ["<s>", "</s>", "<unk>"].map(String::from));
        for step in [steps("normalizer", "normalizers"), steps("pre_tokenizer", "pretokenizers")].concat() {
            match step["type"].as_str() {
                Some("Precompiled") => {
                    let map = STANDARD.decode(step["precompiled_charsmap"].as_str().unwrap_or_default()).ok();
                    let sound = |map: &Vec<u8>| {
                        map.first_chunk().is_some_and(|size| u32::from_le_bytes(*size) as usize <= map.len())
                            && spm_precompiled::Precompiled::from(map).is_ok()
                    };
                    self.character_map = Some(map.filter(sound).ok_or("its character map is damaged")?);
                }
                Some("Lowercase") => usage.lower_case = true,
                // These only even out spaces, as the encoder does anyway.
                Some("Replace") if step["pattern"]["Regex"] == " {2,}" => {}
                Some("Metaspace")
                    if step["replacement"] == "▁"
                        && step["add_prefix_space"] != false
                        && step["prepend_scheme"] != "never" => {}
                Some("Strip" | "WhitespaceSplit") | None => {}
                Some(other) => return Err(format!("its step {other} is not supported")),
            }
        }
        if whole["model"]["byte_fallback"] == true {
            return Err("byte_fallback is not supported".into());
        }
        let tokens = whole["model"]["vocab"].as_array().into_iter().flatten();
        let tokens = tokens.map(|token| Some((token[0].as_str()?.into(), Some(token[1].as_f64()? as f32))));
        self.vocabulary = tokens.collect::<Option<_>>().ok_or("a token has no score")?;
        let rarest = self.vocabulary.iter().filter_map(|(_, score)| *score).fold(0.0, f32::min);
        let longest = self.vocabulary.iter().map(|(token, _)| token.chars().count()).max().unwrap_or(1);
        usage.tokenization = Tokenization::Unigram { unknown: rarest - UNKNOWN_PENALTY, longest };
        Ok(())
    }
}

/// The tokens of a `tokenizer.json` in the order of their rows, unless those have gaps.
fn numbered(whole: &Value) -> Option<Vec<String>> {
    let mut rows = Vec::from_iter(whole["model"]["vocab"].as_object()?);
    rows.sort_by_key(|(_, row)| row.as_u64());
    (0_u64..).zip(rows).map(|(at, (token, row))| (*row == at).then(|| token.clone())).collect()
}

fn architecture(general: &Value) -> Result<Config, String> {
    for (key, supported) in [("model_type", &["bert", "roberta"][..]), ("position_embedding_type", &["absolute"])] {
        if let Some(other) = general[key].as_str().filter(|own| !supported.contains(own)) {
            return Err(format!("its {key} is \"{other}\", and only \"{}\" is supported", supported.join("\" or \"")));
        }
    }
    let config: Config = serde_json::from_value(general.clone()).map_err(|cause| cause.to_string())?;
    let gives_one_score = general["id2label"].as_object().is_some_and(|labels| labels.len() == 1);
    let task = match general["architectures"][0].as_str().unwrap_or_default() {
        "BertForSequenceClassification" if gives_one_score && config.model_type == Family::Bert => Task::Rerank,
        head if head.ends_with("ForQuestionAnswering") => Task::Read,
        head if head.contains("Classification") => return Err(format!("this {head} is no reranker that is supported")),
        _ => Task::Embed,
    };
    let rules = [
        (config.hidden_act == "gelu", "hidden_act must be \"gelu\"".into()),
        (config.hidden_size.min(config.intermediate_size).min(config.type_vocab_size) > 0, "a size is 0".into()),
        (config.hidden_size.is_multiple_of(config.num_attention_heads), "the heads do not divide hidden_size".into()),
        (config.num_hidden_layers <= MAX_LAYERS, format!("it has more than {MAX_LAYERS} layers")),
        (config.positions() >= task.least_positions(), "max_position_embeddings is too small".into()),
    ];
    rules.into_iter().try_for_each(|(holds, why)| if holds { Ok(()) } else { Err(why) })?;
    Ok(Config { usage: Usage { task, ..Usage::default() }, ..config })
}
