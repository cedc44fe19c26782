//! Tests the operators that imitate bugs in web apps.

use falsum_mutate::Operator;

use super::Template;

const JAVASCRIPT: Template = Template("a.ts", "function f() { § }");
const PYTHON: Template = Template("a.py", "§\n");
const GO: Template = Template("a.go", "package a\nfunc f() { § }\n");
const RUST: Template = Template("a.rs", "fn f() { § }");

#[test]
fn and_and_or_trade_places_in_queries_and_nowhere_else() {
    JAVASCRIPT.makes(&[
        ("query-logic", "qb.andWhere(a);", "qb.orWhere(a)"),
        ("query-logic", "find({ AND: a, '$or': b });", "{ OR: a, '$or': b } ¦ { AND: a, '$and': b }"),
        ("query-logic", "find({ [Op.or]: a });", "{ [Op.and]: a }"),
        ("query-logic", "db.where(and(a, or(b, c)));", "or(a, or(b, c)) ¦ and(b, c)"),
        ("query-logic", "db.where(and(a, b));", ""),
        ("query-logic", "run('WHERE a BETWEEN 1 AND 2 AND b');", "'WHERE a BETWEEN 1 AND 2 OR b'"),
        ("query-logic", "sql`WHERE a AND b`; say('TERMS AND CONDITIONS'); names.join(' and ');", ""),
    ]);
    PYTHON.makes(&[
        ("query-logic", "q = Q(a=1) & Q(b=2)", "Q(a=1) | Q(b=2)"),
        ("query-logic", "q |= ~Q(a=1)", "q &= ~Q(a=1)"),
        ("query-logic", "bits = a & b", ""),
        ("query-logic", "q = sa.and_(a, b)", "sa.or_(a, b)"),
        ("query-logic", "sql = ' and '.join(where_clauses)", "' or '"),
    ]);
    GO.makes(&[("query-logic", "x = db.Where(a).Where(b)", "db.Where(a).Or(b)")]);
    RUST.makes(&[
        ("query-logic", "t.filter(a.and(b)); a.and(b); t.filter(|a| a.and(c));", "a.or(b)"),
        ("query-logic", "format!(\"WHERE a AND b\");", ""),
    ]);
}

#[test]
fn a_filter_is_dropped() {
    JAVASCRIPT.makes(&[
        ("drop-filter", "x = db.whereIn(a, b).first();", "db"),
        ("drop-filter", "qb.andWhere(a); conditions.push(b); names.push(c);", "∅ ¦ ∅"),
        ("drop-filter", "find({ where: { a } });", "{}"),
    ]);
    PYTHON.makes(&[(
        "drop-filter",
        "x = A.objects.filter(a=1).exclude(b=2)",
        "A.objects.filter(a=1) ¦ A.objects.all()",
    )]);
    GO.makes(&[("drop-filter", "x = db.Where(a)", "db")]);
    RUST.makes(&[("drop-filter", "let x = t.filter(a.eq(b)); let y = t.filter(|a| a.b);", "t")]);
}

#[test]
fn a_sort_turns_round() {
    JAVASCRIPT.makes(&[
        ("sort-direction", "qb.orderBy('a', 'DESC');", "'ASC'"),
        ("sort-direction", "qb.addOrderBy('a', sort.name);", "qb.addOrderBy('a')"),
        ("sort-direction", "x = Order.ASC; Order.ASC = 1; [Order.DESC] = z; y = row['desc'];", "Order.DESC"),
        ("sort-direction", "xs.sort((a, b) => a - b);", "xs.sort((b, a) => a - b)"),
    ]);
    PYTHON.makes(&[
        ("sort-direction", "q.order_by('-a', 'b', '?')", "'a' ¦ '-b'"),
        ("sort-direction", "q.order_by(A.b.desc())", "A.b.asc()"),
        ("sort-direction", "a.ASC, a.DESC = 1, 2", ""),
        ("sort-direction", "sorted(a, reverse=True)", "False"),
        ("sort-direction", "x = 'select a from b order by c desc'", "'select a from b order by c asc'"),
    ]);
    GO.makes(&[("sort-direction", "db.Order(\"a DESC\")", "\"a ASC\"")]);
    RUST.makes(&[("sort-direction", "xs.sort_by(|a, b| a.cmp(b));", "xs.sort_by(|b, a| a.cmp(b))")]);
}

#[test]
fn an_offset_and_a_limit_move_by_one() {
    JAVASCRIPT.makes(&[
        ("page-bound", "qb.take(n).skip(a ?? b);", "n + 1 ¦ n - 1 ¦ (a ?? b) + 1 ¦ (a ?? b) - 1"),
        ("page-bound", "find({ take, skip: 5 }); x = { limit: 5 }; it.skip('a');", "6 ¦ 4"),
        ("page-bound", "xs.slice(offset); xs.slice(a);", "offset + 1 ¦ offset - 1"),
    ]);
    PYTHON.makes(&[("page-bound", "def page(): return xs[a:]\nx = xs[b:]", "a + 1 ¦ a - 1")]);
    GO.makes(&[("page-bound", "x = xs[offset:]", "offset + 1 ¦ offset - 1")]);
    RUST.makes(&[("page-bound", "t.limit(n); xs.take(m); unsafe { p.offset(k) };", "n + 1 ¦ n - 1")]);
}

#[test]
fn a_guard_is_dropped() {
    JAVASCRIPT.makes(&[
        ("drop-guard", "app.get('/a', requireAuth, parse, show);", "app.get('/a', parse, show)"),
        ("drop-guard", "app.use(auth); await authorize(user); findAuthor(a);", "∅ ¦ ∅"),
        ("drop-guard", "x = f(auth(...handlers));", ""),
        ("drop-guard", "class A { @UseGuards(B) @Get() c() {} }", "∅"),
        ("drop-guard", "__decorate([(0, a.Query)(), (0, a.Allow)(b)], c);", "undefined"),
        ("drop-guard", "if (!user.isAdmin) throw a;", "false ¦ true"),
        (
            "drop-guard",
            "if (a.userId !== b) throw a; if (a.userId) b(); if (c === 'Authorized') d();",
            "false ¦ true",
        ),
    ]);
    PYTHON.makes(&[
        ("drop-guard", "@app.route('/')\n@login_required\ndef a(): pass", "(lambda f: f)"),
        ("drop-guard", "x = f(login_required(*views), has_permission(view=a))", ""),
        ("drop-guard", "path('a', login_required(A.as_view()))", "A.as_view()"),
    ]);
    GO.makes(&[("drop-guard", "mux.Handle(\"/\", requireAuth(handler))", "handler")]);
}

#[test]
fn normalising_is_dropped() {
    JAVASCRIPT.makes(&[("drop-normalising", "x = normalizeEmail(a).trim();", "normalizeEmail(a) ¦ a")]);
    PYTHON.makes(&[("drop-normalising", "x = Q(a__iexact=b.lower())", "Q(a__exact=b.lower()) ¦ b")]);
    GO.makes(&[(
        "drop-normalising",
        "q(\"a ILIKE ?\", strings.ToLower(a))",
        "\"a LIKE ?\" ¦ strings.Clone(a)",
    )]);
    RUST.makes(&[("drop-normalising", "let x = a.to_lowercase();", "a.to_owned()")]);
}

#[test]
fn the_end_of_a_session_is_dropped() {
    JAVASCRIPT.makes(&[(
        "drop-invalidation",
        "req.session.destroy(); a.destroy(); return this.deleteSessions(b);",
        "∅ ¦ undefined",
    )]);
    PYTHON.makes(&[(
        "drop-invalidation",
        "logout(request)\ndel request.session['a']\ndel b['c']",
        "pass ¦ pass",
    )]);
    GO.makes(&[("drop-invalidation", "sessions.Delete(id)", "∅")]);
}

#[test]
fn a_change_that_a_general_operator_makes_too_is_one_mutant_under_its_old_name() {
    let (_, mutants) = JAVASCRIPT.mutants("x = xs.filter(a);");
    let dropped: Vec<_> = mutants.iter().filter(|mutant| mutant.replacement == "xs").collect();
    let [only] = dropped[..] else { panic!("{dropped:?}") };
    assert_eq!((only.operator, only.web_operator), (Operator::DropMethod, Some(Operator::DropFilter)));
}
