"""The words that names are judged by."""

import re


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


PASSWORDS = word_set(
    "password passwords passwd pwd pass pw passphrase passcode pword pswd psw passwort contrasena senha"
)
TOKENS = word_set(
    "token tokens secret secrets credential credentials cred creds auth authorization bearer jwt pat psk hmac pepper"
)
# Before "key", these make it a credential,
SECRET_KEYS = word_set("""
    access account admin aes api app application auth bot client consumer crypto decryption deploy dev developer enc
    encryption fernet functions hmac ingest integration jwt licence license live master priv private prod rest role
    secret security server service shared sign signing storage subscription token webhook write
""")
# and these make it a way to look something up.
LOOKUP_KEYS = word_set("""
    attr attribute blob bucket cache column composite config context correlation dedup dedupe dict doc document entity
    feature field file filter flag foreign gpg group hash host hot i18n id idempotence idempotency image index issue
    item join kms label link lock lookup map message meta metadata natural object order parent partition pgp primary
    project property range record redis registry row s shard sheet site socket sort space spreadsheet state surrogate
    tag ticket translation unique websocket
""")
OTHER_TOKENS = word_set("""
    bos cancel cancellation change cls completion continuation cursor delta dkim end eos idempotency input limit lock
    mask max min next num output pad page pagination paging prev previous prompt resume sep skip special start stop sync
    total unk update
""")
OTHER_PASSES = word_set("by first second last single multi render forward backward compiler high low band")
# Spelt just so, these are parameters and cookies that carry a key.
PARAMETERS = word_set("api_hash API_HASH appid sessionid JSESSIONID PHPSESSID")
PUBLIC = word_set("public pub publishable anon")
SEALED = word_set("encrypted hashed masked redacted wrapped")

# After a credential word, these leave it a credential.
VARIANTS = word_set("""
    b backup base bytes current default dev development eu fallback hex json legacy live local main new old pem plain
    plaintext primary prod production qa raw readonly ro rw sandbox secondary stage staging str test testing text uat us
    val value
""")
SETTINGS = word_set("""
    account addr address algo algorithm app arn attempts audience base branch bucket calendar channel city cluster color
    colour company concurrency count country currency database dataset date days db debug delay deployment dir directory
    disabled domain editor email enabled encoding endpoint engine env environment expiry file filename folder format
    from group home host hostname hosts hours id ids index instance interval ip issuer label lang language length level
    lifetime limit locale location log logging login method minutes mode model ms name names namespace org organisation
    organization origin origins owner path pattern period platform policy port prefix profile project protocol provider
    proxy queue recipient recipients region repo repository retries role root schema scheme scope scopes seconds sender
    server sha shell site size slug sock socket ssl stage subdomain suffix table tag team temperature tenant term theme
    threads threshold timeout timezone title tls to topic ttl type tz units uri url urls user username verbose verbosity
    version warehouse workers workspace zone
""")
# After a credential word, these make the value a fact about the credential.
ABOUT_SECRETS = word_set("""
    alias alphabet arg attr characters chars charset checksum class code column cookie description digest doc docs error
    etag example expiration expires field fingerprint flag hash hasher hashes header headers help hint identifier json
    key kid kind link list mask md message msg option param parameter placeholder prompt py re ref reference regex
    regexp required reset salt sample selector set setting sha sid source state status store template thumbprint txt
    usage uuid var variable xpath yaml yml
""")
SWITCHES = word_set("allow disable enable has is max min no num require show skip use verify")
SYSTEM_VARIABLES = word_set("""
    appdata ci columns display dryrun googleapplicationcredentials lcall lines localappdata logname oldpwd pgdatabase
    pghost pgport pguser pwd pythonpath pythonunbuffered systemroot temp tmp tmpdir userprofile
""")
SECRET_ADDRESSES = word_set("""
    amqp broker connection database db hook mongo mongodb mysql pg postgres postgresql rabbitmq redis webhook
""")
GENERIC = (
    PASSWORDS
    | TOKENS
    | word_set(
        "access api app appid client key keys my private refresh the value x header headers default new old test"
    )
)
# What people type where a password will go.
STAND_INS = (GENERIC - {"x"}) | word_set("""
    a abc admin an and another bad bar baz change changed changeit characters confirm demo dev dummy empty enter fake
    field foo goes here hidden incorrect insert invalid is it login me mock must name no none not null other please
    qwerty real replace required reset root sample secure set some strong super testing that this todo top user username
    valid very with wrong xyz your
""")

# Words that people run together.
GLUED = re.compile(
    r"(.*?)(api|access|secret|private|auth|app|master|license|signing|subscription|consumer)(keys?)"
    r"|(.+?)(password|passwd|passphrase|secret|token)"
    r"|(db|smtp|ftp|mail|admin|user|root|ssh|key|store|pg|sql|bind)(pass|pwd|pw)"
)
