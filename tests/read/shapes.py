"""Made-up records in the shapes of public data sets, each with the problem and the label that it should give."""

from stream_curate.model.presets import PRESETS

BOX = " Please reason step by step, and put your final answer within \\boxed{}."


def shapes(n):
    """By name: the record, its problem and its label."""
    story, question = f"A shelf holds {n + 3} jars of 7 beads each.", "How many beads are there?"
    problem, value = f"{story} {question}", 7 * (n + 3)
    label, split = str(value), f"{story}\n{question}"
    working = f"Each jar holds seven beads, and there are {n + 3} jars, so we multiply the two numbers together."
    boxed = f"{working} That gives $\\boxed{{{value}}}$."
    options = [str(value + step - n % 4) for step in range(4)]
    letter = "ABCD"[n % 4]
    lettered = [f"{mark}){option}" for mark, option in zip("ABCD", options, strict=True)]
    inline = " , ".join(f"{mark} ) {option}" for mark, option in zip("abcd", options, strict=True))
    listed = "\n".join([problem, *options])
    uuid = f"{n * 2654435761 % 2**32:08x}-aaaa"

    def user(text):
        return {"role": "user", "content": text}

    def verl(prompt, truth, **extra):
        reward = {"style": "rule", "ground_truth": truth}
        return {"data_source": "x", "prompt": prompt, "ability": "math", "reward_model": reward, "extra_info": extra}

    talk = [user(problem), {"role": "assistant", "content": boxed}]
    whole = {
        "gsm8k": {"question": problem, "answer": f"{working}\n#### {value}"},
        "math": {"problem": problem, "level": "Level 1", "type": "Algebra", "solution": boxed},
        "numina": {"source": "cn_k12", "problem": problem, "solution": boxed, "messages": talk},
        "openr1": {"problem": problem, "solution": working, "answer": label, "problem_type": "Algebra"}
        | {"question_type": "math-word-problem", "uuid": uuid, "generations": [boxed, boxed], "messages": talk},
        "big-math": {"problem": problem, "answer": label, "domain": ["Mathematics -> Algebra"], "solve_rate": 0.5},
        "dapo": verl([user(PRESETS["answer-line"].prompt(problem))], label, index=uuid),
        "dapo-plain": {"prompt": PRESETS["answer-line"].prompt(problem), "solution": label},
        "skywork": verl([user(problem)], f'["{label}"]', index=n, model_difficulty={"small": 3}),
        "verl-gsm8k": verl([user(problem + BOX)], label, index=0, question=problem, answer=f"{working} #### {value}"),
        "deepmath": {"question": problem, "final_answer": label, "difficulty": 4.5, "r1_solution_1": boxed},
        "orz": [{"from": "human", "value": problem}, {"from": "assistant", "ground_truth": {"value": label}}],
        "mawps": {"iIndex": n, "sQuestion": problem, "lEquations": [f"X=7*{n + 3}"], "lSolutions": [float(value)]},
        "olympiad": {"id": n, "context": None, "question": problem, "solution": [working, boxed]}
        | {"final_answer": [label], "is_multiple_answer": False, "unit": None, "answer_type": "Numerical"},
        "metamath": {"type": "GSM_AnsAug", "query": problem, "original_question": problem}
        | {"response": f"{working}\n#### {value}\nThe answer is: {value}"},
        "sharegpt": {"conversations": [{"from": "human", "value": problem + BOX}, {"from": "gpt", "value": boxed}]},
        "alpaca": {"instruction": "Solve the following problem step by step.", "input": problem, "output": boxed},
        "prm800k": {"labeler": uuid, "label": {"total_time": n}}
        | {"question": {"problem": problem, "ground_truth_solution": boxed, "ground_truth_answer": label}},
        "mgsm": {"question": problem, "answer": None, "answer_number": value, "equation_solution": None},
        "titled": {"problem": f"2031-I-{n}", "text": problem, "answer": label},
        "unnamed": {"aufgabe": problem, "ergebnis": value, "level": n % 3},
    }
    halves = {
        "svamp": {"ID": f"chal-{n}", "Body": story, "Question": question, "Equation": f"( 7.0 * {n + 3}.0 )"}
        | {"Answer": float(value), "Type": "Multiplication"},
        "asdiv": {"body": story, "question": question, "solution_type": "Multiplication", "answer": label},
        "unnamed-story": {"situation": story, "question": question, "answer": label},
    }
    return {
        **{name: (record, problem, label) for name, record in whole.items()},
        **{name: (record, split, label) for name, record in halves.items()},
        "aqua": (
            {"question": problem, "options": lettered, "rationale": working, "correct": letter},
            "\n".join([problem, *lettered]),
            letter,
        ),
        "mathqa": (
            {
                "Problem": problem,
                "Rationale": working,
                "options": inline,
                "correct": letter.lower(),
                "category": "gain",
            },
            f"{problem}\n{inline}",
            letter.lower(),
        ),
        "mmlu": ({"question": problem, "subject": "algebra", "choices": options, "answer": n % 4}, listed, label),
        "columns": ({"question": problem, **dict(zip("ABCD", options, strict=True)), "answer": letter}, listed, label),
        "options-by-chance": (
            {"question": f"Which of {', '.join(options)} is {n + 3} times 7?", "choices": options, "answer": n % 4},
            "\n".join([f"Which of {', '.join(options)} is {n + 3} times 7?", *options]),
            label,
        ),
        "options-in-both": (
            {"question": "\n".join([problem, *lettered]), "options": lettered, "label": letter, "passage": None},
            "\n".join([problem, *lettered]),
            letter,
        ),
    }


NAMES = list(shapes(0))


def rows_of(name, numbers):
    """The records, their problems and their labels."""
    return tuple(map(list, zip(*(shapes(n)[name] for n in numbers), strict=True)))
