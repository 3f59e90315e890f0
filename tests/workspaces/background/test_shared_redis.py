from tests.support.servers import Redis
from workspaces.background.shared_redis import redis_cache, redis_client


def test_every_cache_and_the_client_use_one_connection_between_them(settings):
    with Redis() as redis:
        settings.REDIS_URL = redis.url
        before = redis_client().info("stats")["total_connections_received"]

        redis_cache(redis.url).set("attempts", [1.5, "ñ"])

        assert redis_cache(redis.url).get("attempts") == [1.5, "ñ"]
        assert redis_client().info("stats")["total_connections_received"] == before
