"""Model-labelled notebooks, as people write them. Each lists its findings: the rule, and where it is."""

import pytest

from gcontext_ls.db.sources import place_in_notebook
from gcontext_ls.rules.engine import check_source
from tests.support.fakes import fill
from tests.support.notebooks import code, error, markdown, notebook, result
from tests.support.rules import source_of

PRINTED, HARDCODED = "printed-secret", "hardcoded-secret"
PICTURE = {"image/png": "iVBORw0KGgo<<b64:60000>>\n", "text/plain": ["<Figure size 640x480 with 1 Axes>"]}

CASES = {
    "checks that dotenv worked": (
        notebook(
            "%load_ext autoreload\n%autoreload 2",
            "from dotenv import load_dotenv\nimport os\nload_dotenv()",
            'os.getenv("OPENAI_API_KEY")',
        ),
        [(PRINTED, "cell 3")],
    ),
    "colab, exported with a magic": (
        notebook("from google.colab import userdata\nhf = userdata.get('HF')", "%env HF_TOKEN={hf}"),
        [(PRINTED, "cell 2")],
    ),
    "colab, used with care": (
        notebook(
            "!pip -q install google-generativeai",
            "import os\nfrom google.colab import userdata\n"
            "os.environ['GOOGLE_API_KEY'] = userdata.get('GOOGLE_API_KEY')",
            "project = userdata.get('PROJECT_ID')\nprint(project)",
            "import google.generativeai as genai\ngenai.configure(api_key=userdata.get('GOOGLE_API_KEY'))",
        ),
        [],
    ),
    "kaggle, echoed": (
        notebook(
            "from kaggle_secrets import UserSecretsClient\nuser_secrets = UserSecretsClient()\n"
            'secret_value_0 = user_secrets.get_secret("wandb")',
            "!wandb login $secret_value_0",
            "!echo $secret_value_0",
        ),
        [(PRINTED, "cell 3")],
    ),
    "databricks, letter by letter": (
        notebook('pw = dbutils.secrets.get(scope="prod", key="sql-password")', 'print(" ".join(pw))'),
        [(PRINTED, "cell 2")],
    ),
    "databricks, in a connection": (
        notebook(
            'pw = dbutils.secrets.get("prod", "sql-password")\n'
            'df = spark.read.format("jdbc").option("password", pw).load()\ndisplay(df)',
            "%sql\nSELECT * FROM sales LIMIT 10",
        ),
        [],
    ),
    "headers as a result": (
        notebook(
            "import os, requests\ntoken = os.environ['GITHUB_TOKEN']",
            "headers = {'Authorization': f'Bearer {token}'}\nheaders",
            "r = requests.get('https://api.github.com/user', headers=headers)\nr.json()",
        ),
        [(PRINTED, "cell 2")],
    ),
    "a response with the key in its URL": (
        notebook(
            "import os, requests\nkey = os.environ['WEATHER_API_KEY']",
            "r = requests.get('https://weather.test/v1', params={'appid': key})\nr",
            "r.status_code",
            "r.url",
        ),
        [(PRINTED, "cell 4")],
    ),
    "safe looks at a key": (
        notebook("import os\nkey = os.environ['ACME_API_KEY']", "len(key)", "key[:4]", "key is not None", "key;"),
        [],
    ),
    "a client as a result": (
        notebook("import os\nfrom openai import OpenAI\nclient = OpenAI(api_key=os.environ['OPENAI_API_KEY'])\nclient"),
        [],
    ),
    "the environment, searched": (notebook("!env | grep -i aws"), [(PRINTED, "cell 1")]),
    "everyday shell lines": (
        notebook(
            "!nvidia-smi\n!ls -la $HOME\n!du -sh * | awk '{print $1}'\n%cd /content\n%env CUDA_VISIBLE_DEVICES=0",
            "files = !ls *.csv\nfor name in files:\n    !wc -l {name}\nfiles",
            "pd.read_csv?",
            "%%bash\nset -e\necho $PATH",
        ),
        [],
    ),
    "a clone with a token": (
        notebook("import os\ntoken = os.environ['GH_TOKEN']\n!git clone https://{token}@github.com/acme/private.git"),
        [],
    ),
    "a timed cell that awaits": (
        notebook("import os", "%%time\nkey = os.environ['ACME_API_KEY']\nreply = await ask(key)\nprint('using', key)"),
        [(PRINTED, "cell 2")],
    ),
    "a key set with a magic": (notebook("%env TAVILY_API_KEY=<<an:32>>"), [(HARDCODED, "cell 1")]),
    "a key in a Colab form": (
        notebook('#@title Settings\napi_key = "<<an:40>>" #@param {type:"string"}'),
        [(HARDCODED, "cell 1")],
    ),
    "a key in curl, with JSON": (
        notebook("!curl -s https://api.acme.test/v1 \\\n  -H 'Authorization: Bearer <<an:40>>' \\\n  -d '{\"n\": 1}'"),
        [(HARDCODED, "cell 1")],
    ),
    "a file written from a cell": (
        notebook("%%writefile .env\nDB_PASSWORD=<<pw>>\nDB_HOST=localhost"),
        [(HARDCODED, "cell 1")],
    ),
    "placeholders in a tutorial": (
        notebook(
            markdown("Get a key, then run `export OPENAI_API_KEY=sk-...`.\n\n![](data:image/png;base64,<<b64:9000>>)"),
            code("%env OPENAI_API_KEY=your-key-here", "env: OPENAI_API_KEY=your-key-here\n"),
            code("key = getpass.getpass('API key: ')", "API key: ··········\n"),
        ),
        [],
    ),
    "a key in a coloured traceback": (
        notebook(
            code(
                "connect()",
                error(
                    "\x1b[0;31mOperationalError\x1b[0m  Traceback (most recent call last)",
                    '\x1b[0;32m----> 1\x1b[0m db(password\x1b[38;5;241m=\x1b[39m\x1b[38;5;124m"\x1b[39m'
                    '\x1b[38;5;124m<<pw>>\x1b[39m\x1b[38;5;124m"\x1b[39m)',
                ),
            )
        ),
        [(HARDCODED, "cell 1 output")],
    ),
    "a login reply as a result": (
        notebook(code("reply.json()", result("{'access_token': '<<jwt>>',\n 'expires_in': 3600}"))),
        [(HARDCODED, "cell 1 output")],
    ),
    "plots, tables and training logs": (
        notebook(
            code("plt.plot(loss)", result(PICTURE)),
            code("df.head()", result("   id   token  hash\n0  <<uuid>>  the  <<hex:64>>")),
            code("train()", "Epoch 1: 100%|██| tokens=48213 \x1b[32mloss=0.31\x1b[0m run_id=<<low:8>>\n"),
            code("reply", result("ChatCompletion(id='chatcmpl-<<an:29>>', usage=Usage(total_tokens=41))")),
            colab={"authorship_tag": "ABX9Ty<<an:22>>", "provenance": [{"file_id": "1<<url:32>>"}]},
        ),
        [],
    ),
    "an R notebook": (
        notebook('library(httr)\nSys.setenv(GITHUB_PAT = "ghp_<<crc>>")', 'os.getenv("ACME_API_KEY")', language="R"),
        [(HARDCODED, "cell 1")],
    ),
    "a key in prose": (
        notebook(markdown("## Notes\nUse the team's key: sk_live_<<an:24>>"), "import stripe"),
        [(HARDCODED, "cell 1")],
    ),
    "a parameter that papermill recorded": (
        notebook("run()", papermill={"parameters": {"api_token": "<<an:36>>", "day": "2024-01-02"}}),
        [(HARDCODED, "metadata")],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_notebook_gets_the_findings_of_its_label(name):
    text, expected = CASES[name]
    source = source_of(fill(text), "analysis.ipynb", files={})
    found = [(each.code, place_in_notebook(source, each.span)[0].label) for each in check_source(source)]
    assert found == expected
