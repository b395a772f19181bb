"""What is asked of each file: a seeded sample of its places and values."""
import functools
import re
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[1] / "fixtures"
FOR_TRACE, FOR_LATENCY = 1, 2
MOST_COPIES = 40
TYPES = ("u8 s16 u32 s64 x x8 s u string ustring errno bool char f32 f64 sym "
         "symbol symstr %pd u8[4] x[2] string[2] b3@2/32 string@user "
         "u32@user").split()
RAW = (r"%ax %di %sp %ip %flags %eax %ah %RDI %x0 %w1 %r2 %lr %gpr3 %a0 %xmm0 "
       r"$arg1 $arg2 $arg3 $arg7 $arg9 $arg* $retval $caller $stack $stack0 "
       r"$stack3 $comm $COMM \7 \-1 @0x1000 @+0x10 @environ "
       r"@jiffies+8 @errno +8(%sp) -8(+0(%sp)) +u4(%sp) +8($arg1) +0($retval) "
       r"+4(+8($arg2)) +8($stack) +0($stack1) +0($caller) +8(\4096) "
       r"+4(@environ) +0x100000000(%sp) $arg1[1] $retval->next "
       r"+0(+0(+0(+0(+0(+0(+0(+0(+0(%sp)))))))))").split() + [r'\"text"']
FRAGMENTS = ("a b_1 é :: . -> [ ] ( ) + - u @ % $ \\ \" : = * 0 1 08 0x1f 999 "
             "1000 arg stack retval comm params vars di string u8 b3@2/32 "
             "@user str , # 18446744073709551616 $arg1 +8( %di").split()


def sample(random, items, count):
    return random.sample(items, min(count, len(items)))


@functools.cache
def members_by_type():
    """The members of the fixtures' structs, and of some in common use."""
    found = {"string": ["str", "len"], "&str": ["data_ptr", "length"],
             "PyObject": ["ob_refcnt", "ob_type->tp_name"],
             "FILE": ["_flags", "_shortbuf", "_chain->_fileno"],
             "sk_buff": ["len", "cloned", "pkt_type", "cb", "dev->name"],
             "task_struct": ["pid", "comm", "in_execve", "mm->flags"],
             "inode": ["i_ino", "i_sb->s_id"]}
    for source in sorted(SOURCES.glob("*.c*")):
        for name, body in re.findall(r"^(?:struct|union|class) (\w+)[^;{]*{"
                                     r"(.*?)^}", source.read_text(),
                                     re.M | re.S):
            found.setdefault(name, []).extend(re.findall(
                r"(\w+)(?: : \d+|\[\w*\])*[;,]", body))
    return found


def members_of(spelling):
    return members_by_type().get(spelling.rstrip("*&").split(" ")[-1], [])


def ask_of_value(session, random, place, variable):
    name = variable["name"]
    session.define(f"{place} {name}")
    session.define(f"{place} {name}:{random.choice(TYPES)}")
    if re.search(r"[*\[]", variable["type"]):
        session.define(f"{place} {name}[{random.choice((0, 1, -1, 70))}]")
    for member in sample(random, members_of(variable["type"]), 3):
        session.define(f"{place} {name}.{member}")
        session.define(f"{place} {name}.{member}:{random.choice(TYPES)}")


def ask_of_place(session, random, place):
    scopes = session.variables(place, ranges=True,
                               externs=random.random() < 0.2)
    if len(scopes) > MOST_COPIES:
        return
    session.define(place)
    session.define(f"{place} $vars")
    session.define(f"{place} $params", purpose=FOR_TRACE)
    for scope in sample(random, scopes, 1):
        for variable in sample(random, scope["items"], 5):
            ask_of_value(session, random, place, variable)


def ask_raw(session, random, place, count):
    for value in sample(random, RAW, count):
        session.define(f"{place} {value}")
        session.define(f"{place} {value}:{random.choice(TYPES)}")


def ask_of_function(session, random, function):
    ask_of_place(session, random, function)
    ask_raw(session, random, function, 4)
    ask_raw(session, random, f"{function}%return", 2)
    session.define(f"{function} $arg1 $arg2", no_inlines=True)
    session.define(f"{function}+{random.randrange(12)} $params")
    session.define(f"{function}%return $retval", unsafe=random.random() < 0.2)
    session.define(f"{function}%return", purpose=FOR_TRACE)
    session.define(function, purpose=FOR_LATENCY)
    lines = [line for line in session.lines(function) if line["can_probe"]]
    for line in sample(random, lines, 4):
        file = line["path"].rsplit("/", 1)[-1]
        ask_of_place(session, random, random.choice((
            f"{function}:{line['line'] - line['function_line']}",
            f"{file}:{line['line']}")))


def ask_of_file(session, random, function_count, is_kernel):
    names = [each["name"] for each in session.functions()]
    for function in sample(random, names, function_count):
        ask_of_function(session, random, function)
    for name in sample(random, names, 2):
        for purpose in range(3):
            session.define(f"{name[:-2]}*", purpose=purpose, max_sites=300)
        session.define(f"{name[:-2]}*%return $retval", max_sites=300)
        session.define(f"{name[:-2]}* $params", max_sites=300)
    for marker in () if is_kernel else sample(random, session.markers(), 60):
        place = f"%{marker['provider']}:{marker['name']}"
        ask_of_place(session, random, place)
        ask_raw(session, random, place, 6)


def ask_of_grammar(session, random, count):
    """Random text as a value, of which most is refused."""
    for _ in range(count):
        value = "".join(random.choices(FRAGMENTS, k=random.randint(1, 6)))
        session.define(f"main {value}")
        whole = random.choice(RAW)
        cut = random.randrange(len(whole) + 1)
        session.define(f"main {whole[:cut]}{random.choice(FRAGMENTS)}"
                       f"{whole[cut + random.randrange(2):]}")
