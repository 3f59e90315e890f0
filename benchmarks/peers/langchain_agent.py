"""LangChain's agent as a side, one conversation a block: `langchain_agent URL CA_FILE MODEL_URL DATABASE_URL`."""

import sys
import uuid

from langchain.agents import create_agent
from langchain.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.postgres import PostgresSaver

from benchmarks import job, timing
from benchmarks.peers.requests_session import shop_session


def main(url: str, ca_file: str, model_url: str, database_url: str) -> None:
    session = shop_session(ca_file)

    @tool(job.FUNCTION, description=job.DESCRIPTION)
    def look_up(numero: str) -> str:
        return session.post(url, json={"numero": numero}, timeout=30).text

    def converse(turns: int) -> list[float]:
        config = {"configurable": {"thread_id": str(uuid.uuid4())}}
        times = []
        for turn in range(1, turns + 1):
            number = job.new_number()
            message = {"role": "user", "content": job.question(number)}
            seconds, state = timing.timed(agent.invoke, {"messages": [message]}, config)
            job.check(state["messages"][-1].content, job.expected_reply(number, turn))
            times.append(seconds)
        return times

    model = ChatOpenAI(model="scripted", base_url=model_url, api_key="unused", use_responses_api=False)
    with PostgresSaver.from_conn_string(database_url) as checkpointer:
        checkpointer.setup()
        agent = create_agent(model, [look_up], system_prompt=job.PROMPT, checkpointer=checkpointer)
        timing.serve(converse)


if __name__ == "__main__":
    main(*sys.argv[1:])
