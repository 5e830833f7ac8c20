import pytest
from conftest import ROOT

from hermes_agent import HermesError, HermesReasoner, load_config

NAMES = sorted(f"{path.parent.name}/{path.stem}" for path in ROOT.glob("configs/*/*.py"))
KEYS = {
    "DEEPSEEK_API_KEY": "https://api.deepseek.com",
    "OPENAI_API_KEY": "https://api.openai.com",
    "VLLM_API_KEY": "http://localhost",
}


@pytest.mark.parametrize("name", NAMES)
def test_each_bundled_config_sends_a_key_to_its_own_provider_alone(name, monkeypatch):
    for key in (*KEYS, "HERMES_VLLM_MODEL"):
        monkeypatch.setenv(key, f"value of {key}")
    monkeypatch.delenv("HERMES_VLLM_HOST", raising=False)
    config = load_config(name)
    if config.url:
        assert config.url.startswith(KEYS[config.api_key.get_secret_value().removeprefix("value of ")])
    assert "_API_KEY" not in repr(config) + config.model_dump_json()


def test_a_missing_key_is_named(monkeypatch):
    monkeypatch.delenv("DEEPSEEK_API_KEY", raising=False)
    with pytest.raises(HermesError, match="DEEPSEEK_API_KEY"):
        HermesReasoner(translator_config="deepseek")


def test_a_bare_name_is_the_generator_or_else_ambiguous():
    assert load_config("local") == load_config("generators/local") != load_config("provers/local")
    with pytest.raises(HermesError, match="provers/goedel or translators/goedel"):
        load_config("goedel")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("translaton_prompt = '<question>'", "Did you mean translation_prompt"),
        ("passk = 2", "Did you mean pass_k"),
        ("translation_prompt = 'Translate.'", "must hold <question>"),
        ("theorem_prompt = '<body>'", "must hold <header> and <body>"),
    ],
)
def test_a_faulty_field_is_named(tmp_path, line, cause):
    (tmp_path / "model.py").write_text(f"model_path = 'm'\n{line}")
    with pytest.raises(HermesError, match=cause):
        load_config(tmp_path / "model.py")
