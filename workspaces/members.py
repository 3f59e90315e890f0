from django.db.models import QuerySet

from workspaces.models import Role, User, Workspace


def workspaces_of(user: User) -> QuerySet[Workspace]:
    return Workspace.objects.filter(membership__user=user).order_by("name")


def workspaces_administered_by(user: User) -> QuerySet[Workspace]:
    return Workspace.objects.filter(membership__user=user, membership__role=Role.ADMIN).order_by("name")
